#pragma once

#include <cusparse.h>

#include "core/loader.hpp"
#include "cuda/data_type.hpp"
#include "cuda/handle_pool.hpp"

namespace gnomon::sparse::cusparse {

struct Interface {
  Library library;
  GNOMON_FUNCTION(cusparseCreate);
  GNOMON_FUNCTION(cusparseSetStream);
  GNOMON_FUNCTION(cusparseGetErrorString);
  GNOMON_FUNCTION(cusparseCreateCsr);
  GNOMON_FUNCTION(cusparseCreateCoo);
  GNOMON_FUNCTION(cusparseSpMatSetValues);
  GNOMON_FUNCTION(cusparseDestroySpMat);
  GNOMON_FUNCTION(cusparseCreateDnVec);
  GNOMON_FUNCTION(cusparseDestroyDnVec);
  GNOMON_FUNCTION(cusparseCreateDnMat);
  GNOMON_FUNCTION(cusparseDestroyDnMat);
  GNOMON_FUNCTION(cusparseSpMV_bufferSize);
  GNOMON_FUNCTION(cusparseSpMV);
  GNOMON_FUNCTION(cusparseSpMM_bufferSize);
  GNOMON_FUNCTION(cusparseSpMM_preprocess);
  GNOMON_FUNCTION(cusparseSpMM);
  GNOMON_FUNCTION(cusparseCsr2cscEx2_bufferSize);
  GNOMON_FUNCTION(cusparseCsr2cscEx2);
  GNOMON_FUNCTION(cusparseSpGEMM_createDescr);
  GNOMON_FUNCTION(cusparseSpGEMM_destroyDescr);
  GNOMON_FUNCTION(cusparseSpGEMM_workEstimation);
  GNOMON_FUNCTION(cusparseSpGEMM_compute);
  GNOMON_FUNCTION(cusparseSpGEMM_copy);
  GNOMON_FUNCTION(cusparseSpMatGetSize);
  GNOMON_FUNCTION(cusparseCsrSetPointers);
  /// Null before CUDA 12.4.
  decltype(::cusparseSpMV)* preprocess_vector = library.find<decltype(::cusparseSpMV)>("cusparseSpMV_preprocess");
};

/// Throws LibraryError if it is missing.
const Interface& api();

void check(cusparseStatus_t status, const char* call);

using cuda::data_type;

/// A handle that no other thread has for the scope. Needs a DeviceScope.
class Lease {
 public:
  /// For work on the context's stream, or for questions.
  explicit Lease(const Context& context);
  explicit Lease(Device device);

  [[nodiscard]] cusparseHandle_t handle() const { return static_cast<cusparseHandle_t>(lease_.handle()); }

 private:
  cuda::HandlePool::Lease lease_;
};

/// Its address is that of the number in a compute dtype.
union Scale {
  Scale(Dtype dtype, std::complex<double> number) : wide{number.real(), number.imag()} {
    if (real_dtype(dtype) == Dtype::float32)
      narrow = {static_cast<float>(number.real()), static_cast<float>(number.imag())};
  }

  device::Complex<double> wide;
  device::Complex<float> narrow;
};

template <class Descriptor, auto Interface::* Destroy>
struct Destroyer {
  void operator()(Descriptor* descriptor) const { (api().*Destroy)(descriptor); }
};
template <class Descriptor, auto Interface::* Destroy>
using Owned = std::unique_ptr<Descriptor, Destroyer<Descriptor, Destroy>>;
using SparseDescriptor = Owned<cusparseSpMatDescr, &Interface::cusparseDestroySpMat>;

}  // namespace gnomon::sparse::cusparse
