#pragma once

// One round of messages, after which every rank has the elements that it wants of an array.

#include "distributed/group.hpp"
#include "distributed/pieces.hpp"

namespace gnomon::distributed {

class Exchange {
 public:
  /// Which elements each rank holds or wants, and this rank's layout. What different ranks want may overlap.
  struct Side {
    Side(std::function<std::vector<Indices>(int rank)> of_rank, Spec own)
        : indices(std::move(of_rank)), spec(std::move(own)) {}
    Side(const Distributed<Spec>& share);  // NOLINT(google-explicit-constructor)

    std::function<std::vector<Indices>(int rank)> indices;
    Spec spec;
    /// Then each rank has what it wants already.
    bool is_replicated = false;
  };

  /// It communicates nothing. All ranks give the same indices, source dtype and `by_columns`, which says that messages
  /// list elements with the first axis fastest. Any layouts work; those that agree with it need no packing.
  Exchange(const Communicator& ranks, const Side& source, const Side& target, bool by_columns);

  /// For packed messages.
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  /// What this rank sends.
  [[nodiscard]] Traffic traffic() const;

  /// The views have the planned layouts, and do not overlap. They and the workspace are in use until the wait returns.
  [[nodiscard]] Transport::Wait start(const Context& context, const ConstView& source, const View& target,
                                      void* workspace, Attempt& attempt) const;

 private:
  struct Leg {
    int peer;
    Part part;
    /// Where it is packed in the workspace, unless it lies in the share as it travels.
    std::optional<std::size_t> packed_at;
    /// An earlier leg has packed the same elements there.
    bool is_repeat = false;
  };

  [[nodiscard]] bool travels_as_it_lies(const Spec& share, const Part& part) const;
  [[nodiscard]] std::size_t bytes_of(const Part& part) const;
  std::size_t reserve(const Part& part);
  [[nodiscard]] std::vector<Message> messages(const std::vector<Leg>& legs, const ConstView& share,
                                              void* workspace) const;
  template <class Visit>
  void for_packed_pieces(const std::vector<Leg>& legs, const ConstView& share, void* workspace,
                         const Visit& visit) const;

  Communicator ranks_;
  Dtype dtype_;
  bool by_columns_;
  std::vector<Leg> sends_;
  std::vector<Leg> receives_;
  Part kept_from_;
  Part kept_to_;
  std::size_t workspace_bytes_ = 0;
};

/// Collective: whether most of an array's elements lie with the first axis fastest.
bool lies_by_columns(const Communicator& ranks, const Spec& share);

/// Uninitialised bytes on the context's device.
Array scratch(const Context& context, std::size_t bytes);

}  // namespace gnomon::distributed
