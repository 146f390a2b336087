#pragma once

// The host's side of kernels/indexer.cuh and kernels/elementwise.cuh.

#include <functional>

#include "cuda/jit.hpp"
#include "layout/kernels/elementwise.cuh"
#include "layout/loops.hpp"

namespace gnomon::layout {

/// A kernels::Indexer as a kernel's argument.
struct PackedIndexer {
  std::string type;
  std::vector<std::int64_t> words;
};

PackedIndexer pack_indexer(const Loops& loops, int operands);

/// A kernel whose parameters are an indexer, perhaps a block of constants, and kernels::ElementArguments.
struct ElementLaunch {
  cuda::KernelSource source;
  std::int64_t blocks = 0;
  int threads = 0;
  PackedIndexer indexer;
  std::vector<std::int64_t> constants{};
};

/// Applies `operation`, a type in gnomon::kernels that `preamble` includes or defines, to each step of `loops`.
/// `arguments` is the type of what it is given at each launch.
ElementLaunch elementwise_launch(const std::string& name, const std::string& preamble, const std::string& operation,
                                 const Loops& loops, int operands, std::string_view arguments = "ElementArguments");

using ElementFunction = std::function<void(const Context&, const kernels::ElementArguments&)>;

/// Loads the kernel, and returns what launches it.
ElementFunction load(Device device, ElementLaunch launch);

/// The same operation on the CPU's threads.
template <class Operation>
ElementFunction elementwise_loop(Loops loops) {
  return [loops = std::move(loops)](const Context& context, const kernels::ElementArguments& arguments) {
    for_each_run(context, loops, [&, step = loops.front().strides](const Offsets& first, std::int64_t count) {
      const kernels::ElementArguments local = arguments;  // so that stores cannot seem to change it
      for (std::int64_t i = 0; i < count; ++i) {
        const std::array<long long, 4> offsets{first[0] + i * step[0], first[1] + i * step[1], first[2] + i * step[2],
                                               first[3] + i * step[3]};
        Operation::store(local, offsets.data(), Operation::load(local, offsets.data()));
      }
    });
  };
}

/// The device type for elements of `spec`, which allows for a complex array that is aligned only as its parts are.
std::string element_type(const Spec& spec);

}  // namespace gnomon::layout
