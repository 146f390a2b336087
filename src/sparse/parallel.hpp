#pragma once

// Runs the operations of kernels/ on either device, and the sums and sorts that go between them.

#include <gnomon/core.hpp>

#include "core/thread_pool.hpp"
#include "cuda/jit.hpp"
#include "sparse/kernels/values.cuh"
#include "sparse/recipe.hpp"

namespace gnomon::sparse {

using ops::Long;

/// Of a contiguous array.
ops::Indices indices_of(const ConstView& array);
ops::Values values_of(const ConstView& array);
ops::Width width_of(Dtype dtype);

/// int32 if that holds the number, and otherwise int64.
inline Dtype index_dtype_for(std::int64_t most) { return most < 1LL << 31 ? Dtype::int32 : Dtype::int64; }

/// The member function `shape()` of a kernel's type.
std::string shape_code(const ops::Shape& shape);

/// `shape` is null for an operation that depends on no format.
cuda::KernelSource operation_kernel(const char* name, const ops::Shape* shape);
void launch_operation(const Context& context, const cuda::Kernel& kernel, std::int64_t count, const void* operation);

inline constexpr std::int64_t items_worth_a_thread = 1 << 14;

template <class Operation, class... Shape>
void run(const Context& context, std::int64_t count, const Operation& operation, const Shape&... shape) {
  if (count == 0) return;
  if (context.device().is_cuda()) {
    const ops::Shape* given = nullptr;
    ((given = &shape), ...);
    launch_operation(context, *cuda::Kernel::load(context.device(), operation_kernel(Operation::name, given)), count,
                     &operation);
    return;
  }
  // A copy of its own shows the compiler that no store changes the operation.
  const auto body = [&](std::int64_t begin, std::int64_t end, int) {
    Operation(operation).over(ops::GivenShape{shape}..., {begin, end, 1});
  };
  parallel_for(context.threads(), count, items_worth_a_thread, std::cref(body));
}

/// Calls `work` with the address of a `Result` of zeros on the context's device, waits, and returns what it holds.
template <class Result, class Work>
Result measured(const Context& context, const Work& work) {
  const Array memory = zeros(context, Dtype::int64, {sizeof(Result) / 8});
  work(static_cast<Result*>(memory.data()));
  return *static_cast<const Result*>(context.device().is_cpu() ? memory.data()
                                                               : gnomon::to_host(context, memory).data());
}

/// One element of a contiguous array of integers. It waits for the stream.
std::int64_t read_index(const Context& context, const ConstView& array, std::int64_t i);

/// Replaces each of the integers by the sum of those before it, and returns the last. It waits for the stream.
std::int64_t sum_before_each(const Context& context, const View& items);

/// Sorts `keys`, of uint64, by their bits from `low` to before `high`, and `origins` with them. Equals keep their
/// order. The two may come back as other arrays.
void sort_by_bits(const Context& context, Array& keys, Array& origins, int low, int high);

/// A GPU's forms of those two.
void gpu_sum_before_each(const Context& context, const View& items);
void gpu_sort_by_bits(const Context& context, Array& keys, Array& origins, int low, int high);
cuda::KernelSource tile_kernel(const char* name);

}  // namespace gnomon::sparse
