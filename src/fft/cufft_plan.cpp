#include "fft/cufft_plan.hpp"

#include "core/log.hpp"

namespace gnomon::fft {

CufftPlan::Handle::Handle(Device owner) : device(owner) { check(cufft().cufftCreate(&id), "cufftCreate"); }

CufftPlan::Handle::~Handle() {
  try {
    const cuda::SetupScope scope(device);
    const auto turn = cuda::turn_to_load_code();
    check(cufft().cufftDestroy(id), "cufftDestroy");
  } catch (const Error& error) {
    log(LogLevel::debug, "{}", error.what());
  }
}

CufftPlan::CufftPlan(CufftRequest request) : request_(std::move(request)), workspace_bytes_(make_handle(idle_)) {}

std::size_t CufftPlan::make_handle(Handles& into) const {
  const CufftLibrary& api = cufft();
  const cuda::SetupScope scope(request_.device);
  const auto turn = cuda::turn_to_load_code();
  const cufftHandle id = into.emplace_back(request_.device).id;
  check(api.cufftSetAutoAllocation(id, 0), "cufftSetAutoAllocation");
  for (const CufftRequest::Callback& callback : request_.callbacks) {
    void* data = const_cast<void*>(callback.data);
    check(api.set_callback(id, nullptr, callback.lto_ir.data(), callback.lto_ir.size(), callback.type, &data),
          "cufftXtSetJITCallback");
  }
  CufftLayout layout = request_.layout;
  std::size_t bytes = 0;
  check(api.cufftXtMakePlanMany(id, static_cast<int>(layout.lengths.size()), layout.lengths.data(),
                                layout.input.extents.data(), layout.input.stride, layout.input.distance,
                                request_.input_type, layout.output.extents.data(), layout.output.stride,
                                layout.output.distance, request_.output_type, layout.batch, &bytes, request_.work_type),
        "cufftXtMakePlanMany");
  return bytes;
}

bindings::NativeStep CufftPlan::native() const {
  const auto owned = std::make_shared<Handles>();
  const std::size_t bytes = make_handle(*owned);
  return {.library = "cufft",
          .workspace_bytes = bytes,
          .handles = {{"plan", static_cast<std::uintptr_t>(owned->front().id)}},
          .owner = owned};
}

void CufftPlan::execute(Stream stream, void* input, void* output, void* workspace, Direction direction) {
  Handles leased;
  {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) leased.splice(leased.begin(), idle_, idle_.begin());
  }
  if (leased.empty() && make_handle(leased) > workspace_bytes_) {
    throw LibraryError("cuFFT needs more workspace for a second plan of the same transform");
  }
  const CufftLibrary& api = cufft();
  const cufftHandle id = leased.front().id;
  check(api.cufftSetStream(id, stream), "cufftSetStream");
  if (workspace_bytes_ > 0) check(api.cufftSetWorkArea(id, workspace), "cufftSetWorkArea");
  check(api.cufftXtExec(id, input, output, static_cast<int>(direction)), "cufftXtExec");
  const std::lock_guard lock(mutex_);
  idle_.splice(idle_.begin(), leased);
}

}  // namespace gnomon::fft
