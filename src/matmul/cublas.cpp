// cuBLAS, for the routines that cuBLASLt lacks.

#include "blas/cublas_library.hpp"
#include "matmul/cusparselt_library.hpp"
#include "matmul/providers.hpp"

namespace gnomon::linalg {
namespace {

template <class T>
T coefficient(std::complex<double> value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return {static_cast<decltype(T::x)>(value.real()), static_cast<decltype(T::x)>(value.imag())};
  }
}

template <class T, class Symm, class Trmm>
cublasStatus_t call(Symm* symm, Trmm* trmm, cublasHandle_t handle, const Routine& routine, const Execution& execution,
                    const void* a, const void* b, void* d) {
  const T alpha = coefficient<T>(execution.alpha);
  const T beta = coefficient<T>(execution.beta);
  const cublasSideMode_t side = routine.left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  const cublasFillMode_t triangle = routine.upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  const auto* structured = static_cast<const T*>(routine.left ? a : b);
  const auto* general = static_cast<const T*>(routine.left ? b : a);
  if (routine.kind != Structure::Kind::triangular) {
    return symm(handle, side, triangle, routine.m, routine.n, &alpha, structured, routine.structured_leading, general,
                routine.general_leading, &beta, static_cast<T*>(d), routine.d_leading);
  }
  const cublasOperation_t form = routine.conjugated ? CUBLAS_OP_C : routine.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  return trmm(handle, side, triangle, form, routine.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, routine.m,
              routine.n, &alpha, structured, routine.structured_leading, general, routine.general_leading,
              static_cast<T*>(d), routine.d_leading);
}

}  // namespace

MemberCall cublas_routine(const Routine& routine, ScheduleBuilder& builder) {
  CublasLease::prepare(builder.device());
  return [routine, scratch = builder.workspace().reserve(CublasLease::workspace_bytes)](
             const Frame& frame, const Execution& execution, const void* a, const void* b, void* d) {
    const CublasLibrary& api = cublas();
    const CublasLease lease(*frame.context, frame[scratch]);
    const auto with = [&]<class T>(T /*type*/, auto* symm, auto* trmm) {
      check(call<T>(symm, trmm, lease.handle(), routine, execution, a, b, d), "cuBLAS's symm, hemm or trmm");
    };
    const bool hermitian = routine.kind == Structure::Kind::hermitian;
    switch (routine.dtype) {
      case Dtype::float32: with(float{}, api.cublasSsymm, api.cublasStrmm); break;
      case Dtype::float64: with(double{}, api.cublasDsymm, api.cublasDtrmm); break;
      case Dtype::complex64: with(cuComplex{}, hermitian ? api.cublasChemm : api.cublasCsymm, api.cublasCtrmm); break;
      default: with(cuDoubleComplex{}, hermitian ? api.cublasZhemm : api.cublasZsymm, api.cublasZtrmm);
    }
  };
}

std::vector<LibraryStatus> gpu_library_statuses() {
  return {status_of("cuBLASLt", [] { return cublaslt().library; }),
          status_of("cuBLAS", [] { return cublas().library; }),
          status_of("cuSPARSELt", [] { return cusparselt::interface().library; })};
}

}  // namespace gnomon::linalg
