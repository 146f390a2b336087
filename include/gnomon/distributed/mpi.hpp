#pragma once

// This is compiled with your program, so the library works with whichever MPI that uses.

#include <mpi.h>

#include <gnomon/distributed/communicator.hpp>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace gnomon::distributed {

/// It works on a duplicate of the communicator, so its messages never meet yours.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0) throw ValueError("from_mpi: MPI_Init has not been called");
    if (communicator == MPI_COMM_NULL) throw ValueError("from_mpi: the communicator is MPI_COMM_NULL");
    check(MPI_Comm_dup(communicator, &own_));
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(own_, &rank_);
    MPI_Comm_size(own_, &size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0) MPI_Comm_free(&own_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] std::optional<int> mpi_handle() const override { return MPI_Comm_c2f(own_); }

  [[nodiscard]] bool reaches_gpus() const override {
#if defined(MPIX_CUDA_AWARE_SUPPORT)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }

  Wait start(std::span<const Message> sends, std::span<const Message> receives) override {
    std::vector<MPI_Request> requests;
    for (const auto& [peer, data, bytes] : receives)
      check(MPI_Irecv(data, static_cast<int>(bytes), MPI_BYTE, peer, 0, own_, &requests.emplace_back()));
    for (const auto& [peer, data, bytes] : sends)
      check(MPI_Isend(data, static_cast<int>(bytes), MPI_BYTE, peer, 0, own_, &requests.emplace_back()));
    return [requests]() mutable {
      check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    };
  }

  void all_gather(const void* own, void* all, std::size_t bytes) override {
    check(MPI_Allgather(own, static_cast<int>(bytes), MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, own_));
  }

 private:
  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> words{};
    int length = 0;
    MPI_Error_string(status, words.data(), &length);
    throw LibraryError(std::string("MPI: ") + words.data());
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

/// `device` is where this rank's shares lie.
inline Communicator from_mpi(MPI_Comm communicator, Device device = {}, const CommunicatorOptions& options = {}) {
  return {std::make_shared<MpiTransport>(communicator), device, options};
}

}  // namespace gnomon::distributed
