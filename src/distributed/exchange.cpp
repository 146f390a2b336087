#include "distributed/exchange.hpp"

#include <gnomon/layout.hpp>
#include <map>

#include "core/geometry.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {

Exchange::Side::Side(const Distributed<Spec>& share)
    : indices([distribution = share.distribution](int rank) {
        const std::span<const Indices> held = distribution.indices(rank);
        return std::vector(held.begin(), held.end());
      }),
      spec(share.local),
      is_replicated(share.distribution.is_replicated()) {}

Exchange::Exchange(const Communicator& ranks, const Side& source, const Side& target, bool by_columns)
    : ranks_(ranks), dtype_(source.spec.dtype), by_columns_(by_columns) {
  const int rank = ranks.rank();
  const int size = ranks.size();
  const std::vector<Indices> held = source.indices(rank);
  const std::vector<Indices> wanted = target.indices(rank);
  const bool sends_to_itself = ranks.group().options().sends_to_itself;
  if (!sends_to_itself) {
    kept_from_ = common_part(held, wanted);
    kept_to_ = common_part(wanted, held);
  }
  std::map<Part, std::size_t> packed;
  // Each rank begins with another peer, so that none is asked by all at once.
  for (int turn = sends_to_itself ? 0 : 1; turn < (source.is_replicated ? 1 : size); ++turn) {
    const int to = (rank + turn) % size;
    if (Leg leg{to, common_part(held, target.indices(to)), {}}; !leg.part.empty()) {
      if (!travels_as_it_lies(source.spec, leg.part)) {
        leg.is_repeat = packed.contains(leg.part);
        if (!leg.is_repeat) packed[leg.part] = reserve(leg.part);
        leg.packed_at = packed[leg.part];
      }
      sends_.push_back(std::move(leg));
    }
    const int from = (rank - turn + size) % size;
    if (Leg leg{from, common_part(wanted, source.indices(from)), {}}; !leg.part.empty()) {
      if (!travels_as_it_lies(target.spec, leg.part)) leg.packed_at = reserve(leg.part);
      receives_.push_back(std::move(leg));
    }
  }
}

bool Exchange::travels_as_it_lies(const Spec& share, const Part& part) const {
  if (share.dtype != dtype_ || share.conjugate || piece_count(part) != 1) return false;
  // Nothing is read, so any address will do.
  alignas(max_alignment) static constexpr std::byte nowhere{};
  return piece_of({&nowhere, share}, part, 0, by_columns_).spec().is_contiguous();
}

std::size_t Exchange::bytes_of(const Part& part) const {
  return static_cast<std::size_t>(size_of(part)) * gnomon::size_of(dtype_);
}

std::size_t Exchange::reserve(const Part& part) {
  const auto bytes = static_cast<std::size_t>(round_up(static_cast<std::int64_t>(bytes_of(part)), max_alignment));
  return (workspace_bytes_ += bytes) - bytes;
}

Traffic Exchange::traffic() const {
  Traffic total{.messages = sends_.size()};
  for (const Leg& leg : sends_) total.bytes += bytes_of(leg.part);
  return total;
}

std::vector<Message> Exchange::messages(const std::vector<Leg>& legs, const ConstView& share, void* workspace) const {
  std::vector<Message> all;
  for (const Leg& leg : legs) {
    void* data = leg.packed_at ? static_cast<std::byte*>(workspace) + *leg.packed_at
                               : writable(piece_of(share, leg.part, 0, by_columns_)).data();
    all.push_back({leg.peer, data, bytes_of(leg.part)});
  }
  return all;
}

/// Calls visit(the piece in the share, the piece in the workspace).
template <class Visit>
void Exchange::for_packed_pieces(const std::vector<Leg>& legs, const ConstView& share, void* workspace,
                                 const Visit& visit) const {
  for (const Leg& leg : legs) {
    if (!leg.packed_at || leg.is_repeat) continue;
    std::byte* next = static_cast<std::byte*>(workspace) + *leg.packed_at;
    for (std::size_t number = 0; number < piece_count(leg.part); ++number) {
      const ConstView piece = piece_of(share, leg.part, number, by_columns_);
      const View packed(next, Spec::contiguous(dtype_, piece.shape(), piece.device()));
      visit(piece, packed);
      next += packed.spec().bytes();
    }
  }
}

Transport::Wait Exchange::start(const Context& context, const ConstView& source, const View& target, void* workspace,
                                Attempt& attempt) const {
  attempt([&] {
    for_packed_pieces(sends_, source, workspace,
                      [&](const ConstView& piece, const View& packed) { copy(context, piece, packed); });
  });
  Transport::Wait wait =
      ranks_.group().start(context, messages(sends_, source, workspace), messages(receives_, target, workspace));
  attempt([&] {
    for (std::size_t number = 0; number < piece_count(kept_from_); ++number)
      copy(context, piece_of(source, kept_from_, number, false), writable(piece_of(target, kept_to_, number, false)));
  });
  return [this, context, target, workspace, &attempt, wait = std::move(wait)] {
    wait();
    attempt([&] {
      for_packed_pieces(receives_, target, workspace,
                        [&](const ConstView& piece, const View& packed) { copy(context, packed, writable(piece)); });
    });
  };
}

bool lies_by_columns(const Communicator& ranks, const Spec& share) {
  const bool is_clear = share.rank() > 1 && share.shape[0] > 1 && share.shape.back() > 1;
  const bool by_columns = is_clear && std::abs(share.strides[0]) < std::abs(share.strides.back());
  std::int64_t balance = 0;
  for (const std::int64_t vote : ranks.group().one_from_each(is_clear ? share.size() * (by_columns ? 1 : -1) : 0))
    balance += vote;
  return balance > 0;
}

Array scratch(const Context& context, std::size_t bytes) {
  return gnomon::empty(context, Dtype::uint8, {static_cast<std::int64_t>(bytes)});
}

}  // namespace gnomon::distributed
