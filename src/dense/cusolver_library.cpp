#include "dense/cusolver_library.hpp"

#include "cuda/jit.hpp"
#include "cuda/toolkit.hpp"
#include "dense/flag.hpp"
#include "dense/kernels/arrange.cuh"
#include "dense/member_step.hpp"

namespace gnomon::linalg::dense {
namespace cusolver {
namespace {

void check(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) fail<MemoryError>("cuSOLVER's {} ran out of memory", call);
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail<LibraryError>("cuSOLVER's {} failed with status {}", call, static_cast<int>(status));
}

void* new_handle() {
  auto handle = std::make_unique<Handle>();
  check(api().cusolverDnCreate(&handle->solver), "cusolverDnCreate");
  check(api().cusolverDnCreateParams(&handle->params), "cusolverDnCreateParams");
  check(api().cusolverDnCreateGesvdjInfo(&handle->jacobi), "cusolverDnCreateGesvdjInfo");
  return handle.release();
}

cuda::HandlePool& handles() {
  static auto* const pool = new cuda::HandlePool(new_handle, true);
  return *pool;
}

const Handle& handle_of(const cuda::HandlePool::Lease& lease) { return *static_cast<const Handle*>(lease.handle()); }

Library opened() {
  // It links to these, so the copies that the loader chooses must be open first.
  cublas();
  cuda::load_linker();
  return cuda::open_toolkit_library({
      .name = "cuSOLVER",
      .variable = "GNOMON_CUSOLVER_LIBRARY",
      .file = "libcusolver.so",
      .version_offset = -1,
      .package = "nvidia-cusolver",
      .folder = "cusolver",
      .symbol = "cusolverDnXgetrf",
      .check = [](const Library& library) { return version_by_property(library, "cusolverGetProperty"); },
  });
}

}  // namespace

const Interface& api() {
  static const auto* const functions = new Interface{opened()};
  return *functions;
}

void add_calls(Work& work, const Calls& calls) {
  const Region& first = calls.regions.front();
  Scratch sizes;
  if (calls.ask_sizes)
    check(calls.ask_sizes(handle_of(cuda::HandlePool::Lease(handles(), work.builder.device())), sizes), calls.name);
  const ScratchScope scope(work);
  const Place memory = work.builder.workspace().reserve(
      sizes.device_bytes + static_cast<std::size_t>(sizes.elements) * size_of(first.spec.dtype) + 1);
  const Place info = (calls.info ? *calls.info : work.temporary(Dtype::int32, members(first), 1)).place;
  work.builder.add(
      {.description = text("cuSOLVER: {} of {}", calls.name, first.spec),
       .run = [calls, sizes, memory, info, operation = work.builder.operation()](const Frame& frame) {
         const Context& context = *frame.context;
         if (calls.waits || sizes.host_bytes > 0) require_waiting(context, operation, "inside cuSOLVER");
         const cuda::HandlePool::Lease lease(handles(), context);
         check(api().cusolverDnSetStream(handle_of(lease).solver, context.stream()), "cusolverDnSetStream");
         auto host = std::vector<std::byte>(sizes.host_bytes);
         Scratch scratch = sizes;
         scratch.device = frame[memory];
         scratch.host = host.data();
         scratch.unfinished = Execution::of(frame).unfinished;
         for (std::int64_t member = 0; member < (calls.is_batched ? 1 : members(calls.regions.front())); ++member) {
           scratch.info = reinterpret_cast<int*>(frame[info]) + member;
           check(calls.call(handle_of(lease), addresses_of(frame, calls.regions, member), scratch), calls.name);
           if (sizes.host_bytes > 0) context.synchronize();
         }
       }});
}

Region add_addresses(Work& work, const Region& matrices) {
  Region addresses = work.temporary(Dtype::int64, members(matrices), 1);
  add<kernels::dense::ListAddresses>(
      work, {.description = "list the addresses", .operands = {addresses, matrices}, .dtype = matrices.spec.dtype});
  return addresses;
}

}  // namespace cusolver

const Routines& cusolver_routines() {
  static const cusolver::Cusolver all;
  return all;
}

std::optional<LibraryStatus> cusolver_status() {
  return status_of("cuSOLVER", [] { return cusolver::api().library; });
}

}  // namespace gnomon::linalg::dense
