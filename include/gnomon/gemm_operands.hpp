#pragma once

// The host's side of device::PipelinedGemm.

#include <gnomon/core.hpp>
#include <gnomon/device/gemm.cuh>

namespace gnomon::device {
namespace detail {

struct GemmForm {
  Dtype dtype_a;
  Dtype dtype_b;
  Order order_a;
  Order order_b;
  bool suits_hopper;
};

GNOMON_API GemmSources describe_operands(const ConstView& a, const ConstView& b, const GemmForm& form);

}  // namespace detail

/// What a kernel passes to Gemm::multiply. Each operand is a matrix or a batch of them on one GPU, of Gemm's type and
/// order, with any leading dimension. It keeps their addresses, and serves for as long as those do.
template <class Gemm>
typename Gemm::Operands gemm_operands(const ConstView& a, const ConstView& b) {
  return {detail::describe_operands(a, b,
                                    {.dtype_a = dtype_of<detail::Native<typename Gemm::Types::a_type>>(),
                                     .dtype_b = dtype_of<detail::Native<typename Gemm::Types::b_type>>(),
                                     .order_a = Gemm::order_a,
                                     .order_b = Gemm::order_b,
                                     .suits_hopper = Gemm::suits_hopper})};
}

}  // namespace gnomon::device
