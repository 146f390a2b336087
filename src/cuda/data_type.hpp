#pragma once

#include <library_types.h>

#include <gnomon/dtype.hpp>
#include <gnomon/error.hpp>

namespace gnomon::cuda {

inline cudaDataType data_type(Dtype dtype) {
  switch (dtype) {
    case Dtype::int8: return CUDA_R_8I;
    case Dtype::int32: return CUDA_R_32I;
    case Dtype::float4_e2m1x2: return static_cast<cudaDataType>(33);  // Named from CUDA 12.8 on.
    case Dtype::float8_e4m3: return CUDA_R_8F_E4M3;
    case Dtype::float8_e5m2: return CUDA_R_8F_E5M2;
    case Dtype::float16: return CUDA_R_16F;
    case Dtype::bfloat16: return CUDA_R_16BF;
    case Dtype::float32: return CUDA_R_32F;
    case Dtype::float64: return CUDA_R_64F;
    case Dtype::complex32: return CUDA_C_16F;
    case Dtype::complex64: return CUDA_C_32F;
    case Dtype::complex128: return CUDA_C_64F;
    default: throw TypeError("CUDA's libraries have no type " + std::string(name_of(dtype)));
  }
}

}  // namespace gnomon::cuda
