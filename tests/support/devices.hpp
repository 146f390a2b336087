#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <gnomon/core.hpp>

namespace gnomon::test {

/// In SetUp: skips the test without a GPU, or fails it under GNOMON_REQUIRE_GPU=1.
void require_gpu();

class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }
};

/// Runs on "cpu" and on "cuda". Instantiate it with GNOMON_ON_EACH_DEVICE.
class DeviceTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (device().is_cuda()) require_gpu();
  }
  static Device device() { return Device::parse(GetParam()); }
  static Context context() { return Context::on(device()); }
};

/// Matches a call that throws `Exception` with `words` in its message.
template <class Exception>
auto throws(const std::string& words) {
  return ::testing::ThrowsMessage<Exception>(::testing::HasSubstr(words));
}

/// The elements of an array on any device, in C order, after the work on the context's stream.
template <class T>
std::vector<T> elements_of(const Context& context, const ConstView& array) {
  std::vector<T> elements(static_cast<std::size_t>(array.size()));
  copy(context, array, view(elements, array.shape()));
  return elements;
}

}  // namespace gnomon::test

#define GNOMON_ON_EACH_DEVICE(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values("cpu", "cuda"), [](const auto& named) { return named.param; })
