#include <limits>

#include "core/format.hpp"
#include "layout/copier.hpp"
#include "matmul/cblas_library.hpp"
#include "matmul/work.hpp"

namespace gnomon::linalg {
namespace {

// BLAS threads a larger product itself. Smaller ones are spread over our threads, whole.
constexpr std::int64_t products_worth_blas_threads = 1 << 18;

int checked_int(std::int64_t value) {
  if (value > std::numeric_limits<int>::max()) {
    fail<ValueError>("{}: an extent or a stride of {} is past CBLAS's limit of 2^31 - 1", operation, value);
  }
  return static_cast<int>(value);
}

struct Matrix {
  explicit Matrix(const Spec& spec) {
    const BlasLayout layout = blas_layout(spec).value();
    form = spec.conjugate ? cblas::conjugate_transpose : layout.transposed ? cblas::transpose : cblas::as_stored;
    leading = checked_int(layout.leading);
  }
  int form;
  int leading;
};

struct Call {
  const cblas::Interface& api;
  Dtype dtype;
  Matrix a;
  Matrix b;
  Matrix d;
  int m;
  int n;
  int k;

  template <class Element, class Scalar>
  void gemm(cblas::Gemm<Element, Scalar>* routine, Scalar alpha, const void* a_data, const void* b_data, Scalar beta,
            void* d_data) const {
    routine(cblas::column_major, a.form, b.form, m, n, k, alpha, static_cast<const Element*>(a_data), a.leading,
            static_cast<const Element*>(b_data), b.leading, beta, static_cast<Element*>(d_data), d.leading);
  }

  void operator()(const Coefficients& wide, const void* a_data, const void* b_data, void* d_data) const {
    const std::complex<float> alpha(wide.alpha);
    const std::complex<float> beta(wide.beta);
    if (dtype == Dtype::float32) gemm(api.sgemm, alpha.real(), a_data, b_data, beta.real(), d_data);
    if (dtype == Dtype::float64) gemm(api.dgemm, wide.alpha.real(), a_data, b_data, wide.beta.real(), d_data);
    if (dtype == Dtype::complex64) gemm<void, const void*>(api.cgemm, &alpha, a_data, b_data, &beta, d_data);
    if (dtype == Dtype::complex128) gemm<void, const void*>(api.zgemm, &wide.alpha, a_data, b_data, &wide.beta, d_data);
  }
};

}  // namespace

std::optional<Step> build_with_cblas(const Work& work, ScheduleBuilder& /*builder*/) {
  const Spec& a = work[Role::a].spec;
  const Spec& b = work[Role::b].spec;
  const Spec& d = work[Role::d].spec;
  if (!work.is_plain() || a.dtype != d.dtype) return std::nullopt;
  const Call call{cblas::interface(),
                  d.dtype,
                  Matrix(a),
                  Matrix(b),
                  Matrix(d),
                  checked_int(d.shape.end()[-2]),
                  checked_int(d.shape.back()),
                  checked_int(a.shape.back())};
  const double products = 1.0 * call.m * call.n * call.k;
  const std::int64_t grain = products > products_worth_blas_threads
                                 ? 0
                                 : static_cast<std::int64_t>(products_worth_blas_threads / (products + 64)) + 1;
  const std::optional<Place> c = work.has(Role::c) ? std::optional(work[Role::c].place) : std::nullopt;

  return Step{
      .description = text("CBLAS: gemm of {} and {}", a, b),
      .run = [call, grain, c, uses_alpha = work.uses_alpha, copy = layout::plan_copy({d, d}),
              batch = layout::loops_over(d.shape, {d.strides, a.strides, b.strides}, matrix_axes(d)),
              places = std::array{work[Role::d].place, work[Role::a].place, work[Role::b].place}](const Frame& frame) {
        const auto& given = *static_cast<const Coefficients*>(frame.extra);
        const Coefficients coefficients{uses_alpha ? given.alpha : 1, c ? given.beta : 0};
        if (coefficients.beta != 0.0 && frame[*c] != frame[places[0]])
          copy(*frame.context, frame[*c], frame[places[0]]);
        const auto multiply = [&](std::int64_t begin, std::int64_t end, int) {
          for (std::int64_t member = begin; member < end; ++member) {
            const layout::Offsets offsets = layout::offsets_at(batch, member);
            const auto at = [&](std::size_t i) {
              return frame[places.at(i)] + offsets.at(i) * static_cast<std::int64_t>(size_of(call.dtype));
            };
            call(coefficients, at(1), at(2), at(0));
          }
        };
        parallel_for(grain == 0 ? 1 : frame.context->threads(), layout::step_count(batch),
                     std::max<std::int64_t>(grain, 1), std::cref(multiply));
      }};
}

}  // namespace gnomon::linalg
