#pragma once

// Every call that takes a Communicator, and every execution of a plan that was made with one, is collective: all the
// ranks make it, in the same order. If it fails on any, it throws on all.

#include <functional>
#include <gnomon/core.hpp>
#include <optional>
#include <span>

namespace gnomon::distributed {

struct Message {
  int peer = 0;
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// How ranks reach one another. mpi.hpp has MPI's; implement it for another kind of job.
class GNOMON_API Transport {
 public:
  /// Returns when the messages that it stands for have left and come.
  using Wait = std::function<void()>;

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Messages between two ranks arrive in the order in which they were started.
  virtual Wait start(std::span<const Message> sends, std::span<const Message> receives) = 0;
  /// `all` gets `bytes` of host memory from each rank.
  virtual void all_gather(const void* own, void* all, std::size_t bytes) = 0;
  /// Whether messages may lie in a GPU's memory.
  [[nodiscard]] virtual bool reaches_gpus() const { return false; }
  /// What MPI_Comm_c2f gives, for ScaLAPACK and MUMPS.
  [[nodiscard]] virtual std::optional<int> mpi_handle() const { return std::nullopt; }
};

/// What carries the data of GPUs.
enum class Backend : std::uint8_t {
  /// NCCL if it is installed and each rank has a GPU of its own.
  automatic,
  /// The transport: through pinned memory, unless it reaches GPUs.
  transport,
  nccl,
};

struct CommunicatorOptions {
  Backend backend = Backend::automatic;
  /// Longer messages go in parts. At most 1 GiB.
  std::size_t max_message_bytes = std::size_t{1} << 30;
  /// A rank's own part travels as a message too, so that one rank can try a backend.
  bool sends_to_itself = false;
};

/// What this rank has sent. The vendors' solvers send more, which is not counted.
struct Traffic {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  /// Small all-gathers, by which the ranks agree on arguments and on failure.
  std::uint64_t agreements = 0;
};

class Group;

/// The ranks of a job, each with the device that its shares lie on. Copies are the same communicator, which serves one
/// thread at a time.
class GNOMON_API Communicator {
 public:
  Communicator(std::shared_ptr<Transport> transport, Device device, const CommunicatorOptions& options = {});

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] Device device() const;
  /// Never `automatic`.
  [[nodiscard]] Backend backend() const;
  [[nodiscard]] Traffic traffic() const;

  /// Runs `work` on each rank. If it throws on any, or the texts that it returns differ, this throws on all, naming the
  /// rank: an Error of the same class, or ValueError for a difference.
  void agree(std::string_view operation, const std::function<std::string()>& work) const;

  /// For the library's own use.
  [[nodiscard]] Group& group() const { return *group_; }

 private:
  std::shared_ptr<Group> group_;
};

}  // namespace gnomon::distributed
