#include "distributed/solvers/routes.hpp"

namespace gnomon::distributed {
namespace {

/// For each rank, the numbers at its places.
Lists<Number> picked(Work& work, const Lists<int>& places, const std::vector<Number>& from, std::size_t width) {
  Lists<Number> lists(places.size());
  work.step([&] {
    for (std::size_t rank = 0; rank < places.size(); ++rank) {
      for (const int place : places[rank]) std::copy_n(&from[place * width], width, std::back_inserter(lists[rank]));
    }
  });
  return lists;
}

void combine_all(const Lists<int>& places, const Lists<Number>& from, std::size_t width, std::vector<Number>& to,
                 void (*combine)(Number&, Number)) {
  for (std::size_t rank = 0; rank < places.size(); ++rank) {
    for (std::size_t i = 0; i < from[rank].size(); ++i)
      combine(to[places[rank][i / width] * width + i % width], from[rank][i]);
  }
}

}  // namespace

Routes::Routes(Work& work, int order, const std::vector<int>& listed) : count_(listed.size()) {
  const int size = work.ranks.size();
  Lists<int> wanted(static_cast<std::size_t>(size));
  asked_.resize(wanted.size());
  work.step([&] {
    for (std::size_t place = 0; place < listed.size(); ++place) {
      const int owner = owner_of(listed[place], order, size);
      asked_[owner].push_back(static_cast<int>(place));
      wanted[owner].push_back(listed[place] - first_of(owner, order, size));
    }
  });
  served_ = swapped(work, std::move(wanted));
}

std::vector<Number> Routes::fetch(Work& work, const std::vector<Number>& own, std::size_t width) const {
  std::vector<Number> listed;
  work.step([&] { listed.resize(count_ * width); });
  const Lists<Number> arrived =
      swapped(work, picked(work, served_, own, width), [&](int rank) { return asked_[rank].size() * width; });
  combine_all(asked_, arrived, width, listed, [](Number& to, Number from) { to = from; });
  return listed;
}

void Routes::deliver(Work& work, const std::vector<Number>& listed, std::size_t width, std::vector<Number>& own,
                     void (*combine)(Number&, Number)) const {
  const Lists<Number> arrived =
      swapped(work, picked(work, asked_, listed, width), [&](int rank) { return served_[rank].size() * width; });
  combine_all(served_, arrived, width, own, combine);
}

}  // namespace gnomon::distributed
