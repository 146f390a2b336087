#pragma once

// What stands behind a Communicator.

#include <exception>
#include <gnomon/distributed/communicator.hpp>
#include <map>

namespace gnomon::distributed {

/// Carries messages that lie on the communicator's device, in the order of the context's stream.
class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  virtual Transport::Wait start(const Context& context, std::span<const Message> sends,
                                std::span<const Message> receives) = 0;
  /// An ncclComm_t, if that is what it uses.
  [[nodiscard]] virtual void* nccl_communicator() const { return nullptr; }
};

class Group {
 public:
  Group(std::shared_ptr<Transport> transport, Device device, const CommunicatorOptions& options);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const CommunicatorOptions& options() const { return options_; }
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }
  [[nodiscard]] Transport& transport() const { return *transport_; }
  [[nodiscard]] void* nccl_communicator() const { return channel_->nccl_communicator(); }
  /// A place for what is costly to make for these ranks, such as a library's grid. It is null at first.
  std::shared_ptr<void>& kept(const std::string& name) { return kept_[name]; }

  /// Throws on every rank if any has a `failure`, or if their `words` differ.
  void settle(std::string_view operation, const std::exception_ptr& failure, const std::string& words);

  /// The values of each rank in turn. All give as many.
  template <class T>
  std::vector<T> all_gather(std::span<const T> own) {
    std::vector<T> all(own.size() * static_cast<std::size_t>(size_));
    gather_bytes(own.data(), all.data(), own.size_bytes());
    return all;
  }
  template <class T>
  std::vector<T> one_from_each(const T& own) {
    return all_gather(std::span<const T>(&own, 1));
  }

  /// Of messages of any length on the device.
  Transport::Wait start(const Context& context, std::span<const Message> sends, std::span<const Message> receives);

 private:
  void gather_bytes(const void* own, void* all, std::size_t bytes);
  std::vector<std::string> gather_texts(const std::string& own, std::size_t longest);
  void open_channel();

  std::shared_ptr<Transport> transport_;
  int rank_;
  int size_;
  Device device_;
  CommunicatorOptions options_;
  Traffic traffic_;
  std::unique_ptr<Channel> channel_;
  /// They may use the channel, so they go before it.
  std::map<std::string, std::shared_ptr<void>> kept_;
};

/// A rank's local steps between two agreements. After one fails the rest are skipped, but the rank goes on sending and
/// receiving, so that no other waits for it.
class Attempt {
 public:
  template <class Step>
  void operator()(const Step& step) noexcept {
    if (failure_) return;
    try {
      step();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void settle(Group& group, std::string_view operation) const { group.settle(operation, failure_, {}); }

 private:
  std::exception_ptr failure_;
};

/// The same on every machine.
std::uint64_t digest(std::string_view bytes);

/// For a transport that takes the messages as they lie; and for one that needs a GPU's data in host memory.
std::unique_ptr<Channel> direct_channel(Transport& transport);
std::unique_ptr<Channel> staged_channel(Transport& transport);

/// Throws LibraryError if NCCL is missing.
void load_nccl();
/// Collective.
std::unique_ptr<Channel> nccl_channel(Group& group);

}  // namespace gnomon::distributed
