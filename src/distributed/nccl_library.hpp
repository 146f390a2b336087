#pragma once

// The few functions of NCCL 2 that we use. A test compares them with its header.

#include <array>
#include <gnomon/memory.hpp>

#include "core/loader.hpp"

struct ncclComm;  // NOLINT(readability-identifier-naming)

namespace gnomon::distributed::nccl {

struct UniqueId {
  std::array<char, 128> bytes;
};
inline constexpr int bytes_type = 1;

struct Interface {
  Library library;
  template <class Function>
  using Pointer = Function*;
#define GNOMON_NCCL(name, ...) Pointer<__VA_ARGS__> name = library.get<__VA_ARGS__>(#name)
  GNOMON_NCCL(ncclGetErrorString, const char*(int));
  GNOMON_NCCL(ncclGetUniqueId, int(UniqueId*));
  GNOMON_NCCL(ncclCommInitRank, int(ncclComm**, int, UniqueId, int));
  GNOMON_NCCL(ncclCommDestroy, int(ncclComm*));
  GNOMON_NCCL(ncclGroupStart, int());
  GNOMON_NCCL(ncclGroupEnd, int());
  GNOMON_NCCL(ncclSend, int(const void*, std::size_t, int, int, ncclComm*, Stream));
  GNOMON_NCCL(ncclRecv, int(void*, std::size_t, int, int, ncclComm*, Stream));
#undef GNOMON_NCCL
};

/// Throws LibraryError if it is missing.
const Interface& interface();

}  // namespace gnomon::distributed::nccl
