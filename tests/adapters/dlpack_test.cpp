#include <dlpack/dlpack.h>

#include <gnomon/adapters/dlpack.hpp>

#include "support/devices.hpp"

namespace gnomon::dlpack {
namespace {

using test::throws;

class Dlpack : public ::testing::Test {
 protected:
  std::array<float, 8> values{0, 1, 2, 3, 4, 5, 6, 7};
  std::array<std::int64_t, 2> shape{2, 3};
  DLTensor tensor{values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, 0};
};

TEST_F(Dlpack, CodesAreTheStandards) {
  static_assert(dtype_from(kDLInt, 16, 1) == Dtype::int16);
  EXPECT_EQ(dtype_from(kDLUInt, 64, 1), Dtype::uint64);
  EXPECT_EQ(dtype_from(kDLFloat, 16, 1), Dtype::float16);
  EXPECT_EQ(dtype_from(kDLBfloat, 16, 1), Dtype::bfloat16);
  EXPECT_EQ(dtype_from(kDLComplex, 128, 1), Dtype::complex128);
  // These are newer than the oldest dlpack.h that we test with.
  EXPECT_EQ(dtype_from(6, 8, 1), Dtype::boolean);
  EXPECT_EQ(dtype_from(10, 8, 1), Dtype::float8_e4m3);
  EXPECT_EQ(dtype_from(12, 8, 1), Dtype::float8_e5m2);
  EXPECT_EQ(dtype_from(17, 4, 2), Dtype::float4_e2m1x2);
}

TEST_F(Dlpack, EveryDtypeSurvivesARoundTrip) {
  for (int number = 0; number <= static_cast<int>(Dtype::complex128); ++number) {
    const auto dtype = static_cast<Dtype>(number);
    const auto [code, bits, lanes] = encoding_of(dtype);
    EXPECT_EQ(dtype_from(code, bits, lanes, dtype == Dtype::float4_e2m1 ? SubByte::padded : SubByte::packed), dtype);
  }
}

TEST_F(Dlpack, LookalikeTypesHaveNoDtype) {
  for (const int other_fp8 : {7, 8, 9, 11, 13, 14}) EXPECT_EQ(dtype_from(other_fp8, 8, 1), std::nullopt);
  EXPECT_EQ(dtype_from(kDLFloat, 32, 4), std::nullopt);
  EXPECT_EQ(dtype_from(kDLFloat, 128, 1), std::nullopt);
  EXPECT_EQ(dtype_from(17, 4, 1), std::nullopt);
  EXPECT_EQ(dtype_from(17, 4, 2, SubByte::padded), std::nullopt);
}

TEST_F(Dlpack, NullStridesMeanCOrder) {
  const View viewed = dlpack::view(tensor);
  EXPECT_EQ(viewed.data<float>(), values.data());
  EXPECT_EQ(viewed.shape(), (Dims{2, 3}));
  EXPECT_EQ(viewed.strides(), (Dims{3, 1}));
}

TEST_F(Dlpack, HonoursStridesAndTheByteOffset) {
  std::array<std::int64_t, 2> strides{-1, 2};
  tensor.strides = strides.data();
  tensor.byte_offset = sizeof(float);
  const Array packed = to_host(Context::cpu(), dlpack::view(tensor));
  EXPECT_THAT(std::vector(packed.data<float>(), packed.data<float>() + 6), ::testing::ElementsAre(1, 3, 5, 0, 2, 4));
}

TEST_F(Dlpack, TakesScalarsAndEmptyTensors) {
  shape[0] = 0;
  tensor.data = nullptr;
  EXPECT_EQ(dlpack::view(tensor).shape(), (Dims{0, 3}));
  tensor = {values.data(), {kDLCPU, 0}, 0, {kDLFloat, 32, 1}, nullptr, nullptr, 0};
  EXPECT_EQ(dlpack::view(tensor).size(), 1);
}

TEST_F(Dlpack, PlacesEachKindOfMemory) {
  const auto device_of = [&](DLDevice device) {
    tensor.device = device;
    return dlpack::view(tensor).device();
  };
  EXPECT_EQ(device_of({kDLCUDA, 3}), Device::cuda(3));
  EXPECT_EQ(device_of({kDLCUDAManaged, 1}), Device::cuda(1));
  EXPECT_EQ(device_of({kDLCUDAHost, 0}), Device::cpu());
  EXPECT_THAT([&] { device_of({kDLROCM, 0}); }, throws<ValueError>("device type is 10"));
}

TEST_F(Dlpack, RefusesWhatItCannotDescribe) {
  const auto viewing = [&] { dlpack::view(tensor); };
  tensor.ndim = -1;
  EXPECT_THAT(viewing, throws<ValueError>("ndim is -1"));
  tensor.ndim = 2;
  tensor.byte_offset = 1;
  EXPECT_THAT(viewing, throws<ValueError>("aligned"));
  tensor.dtype = {17, 4, 1};
  EXPECT_THAT(viewing, throws<TypeError>("type code 17 with 4 bits and 1 lanes; FP4 values must be padded"));
}

}  // namespace
}  // namespace gnomon::dlpack
