#pragma once

// Exchanges of irregular lists among ranks that hold slabs of a vector.

#include <algorithm>
#include <complex>
#include <functional>

#include "distributed/solvers/work.hpp"

namespace gnomon::distributed {

using Number = std::complex<double>;
template <class T>
using Lists = std::vector<std::vector<T>>;

/// Of slabs as Distribution::slabs cuts them.
inline int first_of(int rank, int order, int size) { return rank * (order / size) + std::min(rank, order % size); }
inline int owner_of(int index, int order, int size) {
  const int longer = order % size * (order / size + 1);
  return index < longer ? index / (order / size + 1) : order % size + (index - longer) / (order / size);
}

/// Gives each rank its list. `counts` says how long each one's for this rank is.
template <class T>
Lists<T> swapped(Work& work, Lists<T> outgoing, const std::function<std::size_t(int rank)>& counts) {
  Lists<T> incoming;
  std::vector<Message> sends;
  std::vector<Message> receives;
  work.together([&] {
    incoming.resize(outgoing.size());
    for (int peer = 0; peer < work.ranks.size(); ++peer) {
      if (peer == work.rank) continue;
      incoming[peer].resize(counts(peer));
      sends.push_back({peer, outgoing[peer].data(), outgoing[peer].size() * sizeof(T)});
      receives.push_back({peer, incoming[peer].data(), incoming[peer].size() * sizeof(T)});
    }
  });
  work.ranks.group().start(work.context, sends, receives)();
  incoming[work.rank] = std::move(outgoing[work.rank]);
  return incoming;
}

template <class T>
Lists<T> swapped(Work& work, Lists<T> outgoing) {
  std::vector<std::size_t> own;
  for (const std::vector<T>& list : outgoing) own.push_back(list.size());
  const std::vector<std::size_t> all = work.ranks.group().all_gather(std::span<const std::size_t>(own));
  return swapped(work, std::move(outgoing), [&](int rank) { return all[rank * own.size() + work.rank]; });
}

/// Between a rank's list of indices and the ranks whose slabs have them. Vectors have `width` numbers for each index.
class Routes {
 public:
  Routes() = default;
  Routes(Work& work, int order, const std::vector<int>& listed);

  [[nodiscard]] std::vector<Number> fetch(Work& work, const std::vector<Number>& own, std::size_t width) const;
  /// Calls combine(the slab's number, a listed one) for each that any rank has.
  void deliver(Work& work, const std::vector<Number>& listed, std::size_t width, std::vector<Number>& own,
               void (*combine)(Number&, Number)) const;

 private:
  /// For each rank: places in this one's list, and in this one's slab.
  Lists<int> asked_;
  Lists<int> served_;
  std::size_t count_ = 0;
};

}  // namespace gnomon::distributed
