#pragma once

// Between the caller's arrays, of any rank and layout, and batches of (members, rows, columns).

#include "dense/work.hpp"

namespace gnomon::linalg::dense {

/// An input whose last `tail_rank` axes are no batch, repeated to `batch` and in `dtype`. It is copied if it must be.
Region as_batch(ScheduleBuilder& builder, const Region& array, int tail_rank, const Dims& batch, Dtype dtype);

/// Results as batches: themselves, or temporaries that `deliver` copies there.
class ResultBatches {
 public:
  explicit ResultBatches(ScheduleBuilder& builder) : builder_(builder) {}

  Region add(const Region& result, int tail_rank);
  void deliver() const;

 private:
  ScheduleBuilder& builder_;
  std::vector<std::pair<Region, Region>> copies_;
};

}  // namespace gnomon::linalg::dense
