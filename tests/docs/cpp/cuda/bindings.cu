#include <gnomon/fft.hpp>

GPU_EXAMPLE(native_handles) {
  const gn::Spec spec = gn::Spec::contiguous(gn::Dtype::complex64, {1000}, context.device());
  const gn::fft::Plan plan(context, spec, {.provider = "cufft"});
  const gn::Array memory = gn::empty(context, gn::Dtype::uint8, {1 << 20});
  void* workspace = memory.data();
  // block: GNOMON_NATIVE_CALL
  int version = 0;
  EXPECT(get_version(&version) == CUFFT_SUCCESS && version > 0 && step.library == "cufft");
}
