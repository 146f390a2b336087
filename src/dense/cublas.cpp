// What cuSOLVER leaves to cuBLAS: substitution, and LU for a batch.

#include "core/format.hpp"
#include "dense/cusolver_library.hpp"
#include "dense/kernels/lu.cuh"
#include "dense/member_step.hpp"

namespace gnomon::linalg::dense::cusolver {
namespace {

template <class Function>
Function* of_cublas(Dtype dtype, const char* name) {
  return typed<Function>(cublas().library, "cublas", dtype, name);
}

void add_cublas_calls(Work& work, const char* name, const std::vector<Region>& regions, std::int64_t calls,
                      const std::function<cublasStatus_t(cublasHandle_t, const Addresses&)>& call) {
  CublasLease::prepare(work.builder.device());
  const ScratchScope scope(work);
  work.builder.add(
      {.description = text("cuBLAS: {} of {}", name, regions.front().spec),
       .run = [=, scratch = work.builder.workspace().reserve(CublasLease::workspace_bytes)](const Frame& frame) {
         const CublasLease lease(*frame.context, frame[scratch]);
         for (std::int64_t member = 0; member < calls; ++member)
           check(call(lease.handle(), addresses_of(frame, regions, member)), name);
       }});
}

const float* one_of(Dtype dtype) {
  static constexpr cuComplex single{1, 0};
  static constexpr cuDoubleComplex wide{1, 0};
  return real_dtype(dtype) == Dtype::float32 ? &single.x : reinterpret_cast<const float*>(&wide);
}

}  // namespace

Region Cusolver::batched_lu(Work& work, const Region& a, const Input& original) {
  Region exchanges = work.temporary(Dtype::int32, members(a), rows(a));
  const ScratchScope scope(work);
  auto* const getrf = of_cublas<decltype(cublasSgetrfBatched)>(a.spec.dtype, "getrfBatched");
  add_cublas_calls(
      work, "getrfBatched", {a, add_addresses(work, a), exchanges, work.temporary(Dtype::int32, members(a), 1)}, 1,
      [=, n = height(a), count = static_cast<int>(members(a))](cublasHandle_t handle, const Addresses& at) {
        return getrf(handle, n, static_cast<float**>(at[1]), n, static_cast<int*>(at[2]), static_cast<int*>(at[3]),
                     count);
      });
  add<kernels::dense::RedoDoubtfulLu>(work,
                                      {.description = "redo any whose pivots are extreme",
                                       .operands = {a, work.builder.as_plain(original.region, a.spec.dtype), exchanges},
                                       .mode = static_cast<std::int64_t>(original.fill)});
  return exchanges;
}

void Cusolver::substitute(Work& work, const StoredTriangle& a, const Region& x) const {
  const Dtype dtype = x.spec.dtype;
  const cublasFillMode_t triangle = a.lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const cublasOperation_t form = std::array{CUBLAS_OP_N, CUBLAS_OP_T, is_complex(dtype) ? CUBLAS_OP_C : CUBLAS_OP_T}.at(
      static_cast<std::size_t>(a.form));
  const cublasDiagType_t diagonal = a.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  const int m = height(x);
  const int n = width(x);
  const int a_leading = leading(a.region);
  const int x_leading = leading(x);
  const ScratchScope scope(work);
  if (suits_batched(x, 2048)) {
    auto* const trsm = of_cublas<decltype(cublasStrsmBatched)>(dtype, "trsmBatched");
    add_cublas_calls(work, "trsmBatched", {a.region, add_addresses(work, a.region), add_addresses(work, x)}, 1,
                     [=, count = static_cast<int>(members(x))](cublasHandle_t handle, const Addresses& at) {
                       return trsm(handle, CUBLAS_SIDE_LEFT, triangle, form, diagonal, m, n, one_of(dtype),
                                   static_cast<float**>(at[1]), a_leading, static_cast<float**>(at[2]), x_leading,
                                   count);
                     });
  } else if (n == 1) {
    auto* const trsv = of_cublas<decltype(cublasStrsv)>(dtype, "trsv_v2");
    add_cublas_calls(work, "trsv", {a.region, x}, members(x), [=](cublasHandle_t handle, const Addresses& at) {
      return trsv(handle, triangle, form, diagonal, m, floats(at[0]), a_leading, floats(at[1]), 1);
    });
  } else {
    auto* const trsm = of_cublas<decltype(cublasStrsm)>(dtype, "trsm_v2");
    add_cublas_calls(work, "trsm", {a.region, x}, members(x), [=](cublasHandle_t handle, const Addresses& at) {
      return trsm(handle, CUBLAS_SIDE_LEFT, triangle, form, diagonal, m, n, one_of(dtype), floats(at[0]), a_leading,
                  floats(at[1]), x_leading);
    });
  }
}

}  // namespace gnomon::linalg::dense::cusolver
