#include "matmul/cusparselt_plan.hpp"

#include <bit>
#include <chrono>
#include <cmath>
#include <numeric>

#include "blas/cublaslt_library.hpp"
#include "core/memory.hpp"
#include "matmul/providers.hpp"

namespace gnomon::linalg::cusparselt {
namespace {

int describe(const Object* handle, Owned& matrix, const Spec& spec) {
  const BlasLayout layout = blas_layout(spec).value();
  return matrix.made(interface().init_dense(handle, &matrix, spec.shape.end()[-2], spec.shape.back(), layout.leading,
                                            planned_alignment, data_type(spec.dtype),
                                            layout.transposed ? by_rows : by_columns));
}

/// The same kind of product, with extents that are powers of two and take a moment to time.
Description sample_of(Description sample) {
  const auto cut = [](std::int64_t extent) {
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::min<std::int64_t>(extent, 8192))));
  };
  for (Spec* spec : {&sample.b, &sample.d}) {
    *spec =
        Spec::ordered(spec->dtype, {cut(spec->shape.end()[-2]), std::min<std::int64_t>(cut(spec->shape.back()), 4096)},
                      matrix_order(2, !blas_layout(*spec).value().transposed), spec->device);
  }
  sample.a.lines = sample.d.shape[0];
  sample.a.length = sample.b.shape[0];
  sample.has_relu = false;
  return sample;
}

struct Ranking {
  std::vector<int> ids;
  [[nodiscard]] std::size_t footprint() const { return 1 << 10; }
};

/// On a stream of its own, since the caller's may be capturing.
void rank_by_speed(Description sample, std::vector<int>& ids) {
  const Device device = sample.d.device;
  const cuda::SideStream stream;
  const Context context = Context::cuda(device.index(), stream.handle());
  const CompressedSizes sizes = cusparselt_sizes(device, sample.a);
  const Array dense = zeros(context, sample.a.dtype, {sample.a.lines, sample.a.length});
  const Array b = zeros(context, sample.b.dtype, sample.b.shape);
  const Array d = empty(context, sample.d);
  const Buffer a(context, sizes.storage);
  cusparselt_compress(context, sample.a, dense.data(), a.data(), Buffer(context, sizes.scratch + 1).data());

  std::vector<double> seconds(ids.size(), INFINITY);
  for (const int id : ids) {
    sample.id = id;
    Plan plan;
    if (plan.initialize(sample, nullptr) != 0) continue;
    const Buffer workspace(context, plan.workspace_bytes() + 1);
    // The first turn loads the kernel.
    for (int turn = 0; turn < 4; ++turn) {
      const auto start = std::chrono::steady_clock::now();
      plan.execute(context, 1, 0, {a.data(), b.data(), d.data(), d.data(), workspace.data()});
      context.synchronize();
      seconds[id] =
          std::min(seconds[id], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  std::ranges::stable_sort(ids, {}, [&](int id) { return seconds[id]; });
}

}  // namespace

int describe(const Object* handle, Owned& matrix, const Compression& held) {
  return matrix.made(interface().init_structured(handle, &matrix, held.lines, held.length, held.length,
                                                 planned_alignment, data_type(held.dtype), by_rows, 0));
}

int Plan::initialize(const Description& wanted, const void* bias) {
  handle_ = wanted.handle;
  bias_ = bias;
  const int on = 1;
  int status = describe(handle_, a_, wanted.a);
  if (status == 0) status = describe(handle_, b_, wanted.b);
  if (status == 0) status = describe(handle_, d_, wanted.d);
  if (status == 0) status = api_.init_product(handle_, &product_, 0, 0, &a_, &b_, &d_, &d_, compute_in_float32);
  if (status == 0 && wanted.has_relu) status = api_.set_in_product(handle_, &product_, relu_attribute, &on, sizeof on);
  if (status == 0 && bias != nullptr)
    status = api_.set_in_product(handle_, &product_, bias_attribute, static_cast<const void*>(&bias), sizeof bias);
  if (status == 0) status = selection_.made(api_.init_selection(handle_, &selection_, &product_, 0));
  if (status == 0) status = api_.set_in_selection(handle_, &selection_, id_attribute, &wanted.id, sizeof wanted.id);
  if (status == 0) status = plan_.made(api_.init_plan(handle_, &plan_, &product_, &selection_));
  return status == 0 ? api_.workspace(handle_, &plan_, &workspace_bytes_) : status;
}

void Plan::execute(const Context& context, float alpha, float beta, const Addresses& at) const {
  Stream stream = context.stream();
  check(api_.multiply(handle_, &plan_, &alpha, at.a, at.b, &beta, at.c, at.d, at.workspace, &stream, 1),
        "cusparseLtMatmul");
}

int Plan::algorithm_count() const {
  int count = 0;
  check(api_.get_from_selection(handle_, &selection_, id_count_attribute, &count, sizeof count),
        "cusparseLtMatmulAlgGetAttribute");
  return std::max(count, 1);
}

void Plans::execute(const Context& context, float alpha, float beta, const Addresses& at, const void* bias) {
  std::list<Plan> lent;
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(idle_, bias, &Plan::bias);
  if (found != idle_.end()) lent.splice(lent.end(), idle_, found);
  lock.unlock();
  if (lent.empty()) {
    const cuda::SetupScope scope(context.device());
    check(lent.emplace_back().initialize(description_, bias), "cusparseLtMatmulPlanInit");
  }
  lent.front().execute(context, alpha, beta, at);
  lock.lock();
  idle_.splice(idle_.begin(), lent);
  if (idle_.size() > most_kept) idle_.pop_back();
}

std::vector<int> ids_by_merit(const Description& description, int count) {
  constexpr std::int64_t elements_worth_timing = 1 << 22;
  std::vector<int> ids(static_cast<std::size_t>(count));
  std::iota(ids.begin(), ids.end(), 0);
  const Description sample = sample_of(description);
  if (sample.a.lines * sample.a.length + sample.b.size() + sample.d.size() < elements_worth_timing) return ids;
  try {
    return cached<Ranking>(CacheKey("cuSPARSELt's ranking", sample.b, sample.d, count),
                           [&] {
                             rank_by_speed(sample, ids);
                             return std::make_shared<const Ranking>(Ranking{ids});
                           })
        ->ids;
  } catch (const MemoryError&) {
    return ids;  // The product itself may yet fit.
  }
}

}  // namespace gnomon::linalg::cusparselt
