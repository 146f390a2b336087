#pragma once

// What ScaLAPACK and MUMPS have in common: each brings an MPI and a BLAS.

#include "core/format.hpp"
#include "core/loader.hpp"
#include "core/promotion.hpp"
#include "distributed/group.hpp"

namespace gnomon::distributed {

inline int mpi_handle_for(const char* library, const Communicator& ranks) {
  const std::optional<int> handle = ranks.group().transport().mpi_handle();
  if (!handle) fail<ValueError>("{} needs MPI, but the communicator has another transport", library);
  return *handle;
}

/// Whether the MPI that the library is linked with has been started and not ended.
inline bool has_running_mpi(const Library& library) {
  const auto says = [&](const char* question) {
    int answer = 0;
    if (auto* ask = library.find<int(int*)>(question)) ask(&answer);
    return answer != 0;
  };
  return says("MPI_Initialized") && !says("MPI_Finalized");
}

/// A LibraryRecipe's check.
inline std::string require_running_mpi(const Library& library) {
  if (!has_running_mpi(library)) fail<LibraryError>("{} is not built for the MPI that this job uses", library.path());
  return "for MPI";
}

/// Keeps the library's BLAS to the context's threads for the scope, as ranks often share a machine.
class BlasThreads {
 public:
  BlasThreads(const Library& library, const Context& context)
      : set_(library.find<void(int)>("openblas_set_num_threads")),
        before_(set_ != nullptr ? library.get<int()>("openblas_get_num_threads")() : 0) {
    if (context.threads() >= before_) set_ = nullptr;
    if (set_ != nullptr) set_(context.threads());
  }
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() {
    if (set_ != nullptr) set_(before_);
  }

 private:
  void (*set_)(int);
  int before_;
};

}  // namespace gnomon::distributed
