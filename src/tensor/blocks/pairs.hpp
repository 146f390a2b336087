#pragma once

// Which blocks of two tensors meet, and the steps that contract them.

#include <gnomon/tensor/block_sparse.hpp>
#include <map>

#include "cuda/jit.hpp"
#include "tensor/problem.hpp"

namespace gnomon::tensor {

inline constexpr const char* contraction_name = "block_contraction";

/// The numbers of a block of a and a block of b.
using BlockPair = std::array<std::size_t, 2>;

struct Meetings {
  Meetings(const Expression& expression, const BlockStructure& a, const BlockStructure& b);

  Indexing indexing;
  /// Of the result.
  std::vector<Dims> sections;
  std::map<Dims, std::vector<BlockPair>> by_result_block;
};

/// The pairs that add to one block of d.
struct BlockSum {
  std::size_t block;
  std::vector<BlockPair> pairs;
};

/// In these three, a is 0, b is 1 and d is 2.
struct BlockWork {
  Expression expression;
  Indexing indexing;
  std::array<BlockStructure, 3> structures;
  /// The values. The sums are added to d's, which have the type of the sums.
  std::array<Region, 3> values;

  [[nodiscard]] Region block(std::size_t tensor, std::size_t number) const;
  /// The extent of each mode in a pair.
  [[nodiscard]] Dims extents(const BlockPair& pair) const;
};

/// A dense contraction for each pair. With `side_by_side` each thread takes blocks of d of its own.
void add_pair_plans(ScheduleBuilder& builder, const BlockWork& work, const std::vector<BlockSum>& sums,
                    bool side_by_side);

/// One kernel for all the pairs, whatever their shapes.
struct GroupedLaunch {
  cuda::KernelSource source;
  std::int64_t blocks = 0;
  /// What kernels/grouped.cuh reads.
  std::vector<std::int64_t> table;
  std::int64_t first_tile = 0;
};
/// False for a pair that would leave many of its tiles nearly empty.
bool suits_grouped(const BlockWork& work, const BlockPair& pair);
GroupedLaunch grouped_launch(const BlockWork& work, const std::vector<BlockSum>& sums, int architecture);
void add_grouped(ScheduleBuilder& builder, const BlockWork& work, const std::vector<BlockSum>& sums);

}  // namespace gnomon::tensor
