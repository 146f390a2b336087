#pragma once

// The host's side of kernels/member.cuh.

#include "dense/kernels/member.cuh"
#include "dense/work.hpp"

namespace gnomon::linalg::dense {

struct MemberStep {
  const char* description;
  /// Conjugation is ignored. The first has the batch, and its size says how many threads a member gets.
  std::vector<std::optional<Region>> operands;
  /// The operation's T, if it is not that of the first operand.
  std::optional<Dtype> dtype{};
  std::int64_t mode = 0;
  double number = 0;
  /// How many elements' work each of the first operand's stands for.
  std::int64_t weight = 1;
  /// On a GPU, a few large members share all the multiprocessors, with blocks that run at the same time.
  bool cooperates = false;
};

cuda::KernelSource member_kernel(const char* operation, Dtype dtype);

void add_member_step(Work& work, const MemberStep& step, const char* operation, bool spreads,
                     void (*on_cpu)(const kernels::dense::Member&));

template <class Operation>
void add(Work& work, const MemberStep& step) {
  const Dtype dtype = step.dtype.value_or(step.operands.front().value().spec.dtype);
  add_member_step(work, step, Operation::name, Operation::spreads,
                  with_element_type(dtype, []<class T>(T /*type*/) { return &Operation::template run<T>; }));
}

/// The same for an operation that notes statuses.
template <class Operation>
void add_judging(Work& work, const MemberStep& step) {
  work.begin_statuses();
  add<Operation>(work, step);
}

/// `from` may be `to`.
void add_fill(Work& work, const Region& to, const Input& from);
inline void add_identity(Work& work, const Region& to) { add_fill(work, to, {to, Fill::identity}); }

/// Brings columns down from the top of their range, where their 2-norms would overflow. Returns their factors.
Region add_headroom(Work& work, const Region& b);
void add_undoing_of_headroom(Work& work, const Region& x, const Region& factors);

}  // namespace gnomon::linalg::dense
