#pragma once

// Views of DLPack tensors. Bring your own dlpack.h, version 0.6 or later: the tensor's type is a template parameter.

#include <gnomon/error.hpp>
#include <gnomon/view.hpp>
#include <optional>
#include <string>

namespace gnomon::dlpack {

/// The fields of a DLDataType.
struct Encoding {
  std::uint8_t code = 0;
  std::uint8_t bits = 0;
  std::uint16_t lanes = 1;

  friend constexpr bool operator==(Encoding, Encoding) = default;
};

/// Whether values narrower than a byte share bytes. They do unless the tensor carries the flag IS_SUBBYTE_TYPE_PADDED.
enum class SubByte : std::uint8_t { packed, padded };

/// How DLPack describes a dtype. A tensor of Dtype::float4_e2m1 must also be flagged as padded.
constexpr Encoding encoding_of(Dtype dtype) {
  using enum Dtype;
  const auto with_code = [&](std::uint8_t code) {
    return Encoding{.code = code, .bits = static_cast<std::uint8_t>(8 * size_of(dtype))};
  };
  switch (dtype) {
    case int8:
    case int16:
    case int32:
    case int64: return with_code(0);
    case uint8:
    case uint16:
    case uint32:
    case uint64: return with_code(1);
    case float16:
    case float32:
    case float64: return with_code(2);
    case bfloat16: return with_code(4);
    case complex32:
    case complex64:
    case complex128: return with_code(5);
    case boolean: return with_code(6);
    case float8_e4m3: return with_code(10);  // kDLFloat8_e4m3fn; kDLFloat8_e4m3 has infinities, which ours lacks
    case float8_e5m2: return with_code(12);
    case float4_e2m1: return {.code = 17, .bits = 4, .lanes = 1};
    case float4_e2m1x2: return {.code = 17, .bits = 4, .lanes = 2};
  }
  return {};
}

/// The inverse of encoding_of, if Gnomon has such a dtype. Single FP4 values have one only when padded.
constexpr std::optional<Dtype> dtype_from(int code, int bits, int lanes, SubByte storage = SubByte::packed) {
  // From the end, where the common types are.
  for (int number = static_cast<int>(Dtype::complex128); number >= 0; --number) {
    const auto dtype = static_cast<Dtype>(number);
    const Encoding encoding = encoding_of(dtype);
    if (encoding.code != code || encoding.bits != bits || encoding.lanes != lanes) continue;
    if (bits >= 8 || (storage == SubByte::padded) == (lanes == 1)) return dtype;
  }
  return std::nullopt;
}

/// The device for a DLDevice's fields. Page-locked memory is the host's; managed memory is its GPU's.
inline std::optional<Device> device_from(int type, int id) {
  constexpr int cpu = 1;
  constexpr int cuda = 2;
  constexpr int cuda_host = 3;
  constexpr int cuda_managed = 13;
  if (type == cpu || type == cuda_host) return Device::cpu();
  if (type == cuda || type == cuda_managed) return Device::cuda(id);
  return std::nullopt;
}

/// Views a DLTensor. Throws TypeError for a dtype, and ValueError for a device or a layout, that Gnomon cannot take.
/// A DLTensor does not say whether it may be written: keep a read-only one's view as a ConstView.
template <class Tensor>
View view(const Tensor& tensor, SubByte storage = SubByte::packed) {
  using std::to_string;
  const auto [code, bits, lanes] = tensor.dtype;
  const std::optional<Dtype> dtype = dtype_from(code, bits, lanes, storage);
  if (!dtype) {
    throw TypeError("dlpack::view: Gnomon has no dtype for type code " + to_string(code) + " with " + to_string(bits) +
                    " bits and " + to_string(lanes) + " lanes" +
                    (bits == 4 ? "; FP4 values must be padded to a byte each, or packed in lanes of 2" : ""));
  }
  const auto device_type = static_cast<int>(tensor.device.device_type);
  const std::optional<Device> device = device_from(device_type, tensor.device.device_id);
  if (!device) {
    throw ValueError("dlpack::view: the tensor's device type is " + to_string(device_type) +
                     "; expected CPU (1), CUDA (2), CUDAHost (3) or CUDAManaged (13)");
  }
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    throw ValueError("dlpack::view: the tensor's ndim is " + to_string(tensor.ndim) +
                     "; expected 0, or more with a shape");
  }

  Spec spec{.dtype = *dtype, .shape = Dims(tensor.shape, tensor.shape + tensor.ndim), .device = *device};
  spec.strides = tensor.strides == nullptr ? Spec::contiguous(*dtype, spec.shape).strides
                                           : Dims(tensor.strides, tensor.strides + tensor.ndim);
  auto* const base = static_cast<std::byte*>(tensor.data);
  return {base == nullptr ? nullptr : base + tensor.byte_offset, std::move(spec)};
}

}  // namespace gnomon::dlpack
