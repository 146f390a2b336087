#include "fft/choice.hpp"

#include <bit>
#include <gnomon/device/fft/schedule.cuh>

#include "core/format.hpp"
#include "core/os.hpp"
#include "cuda/jit.hpp"
#include "fft/block_shape.hpp"
#include "fft/cufft_layout.hpp"
#include "fft/fftw_library.hpp"

namespace gnomon::fft {
namespace {

// Our kernel is compiled for each length. For less than this, that time would never be won back.
constexpr std::size_t bytes_worth_a_kernel = 1 << 20;
constexpr std::size_t bytes_beyond_cache = 256 << 10;
constexpr std::int64_t lines_to_fill_vectors = 16;

Choice choose_on_cpu(const Pass& transform, std::string_view forced) {
  if (!forced.empty()) return {forced == "fftw" ? &fftw_provider() : &builtin_provider(), "as asked"};
  // A file that the user named is never passed over in silence.
  static const bool has_fftw = fftw_status().found || os::environment("GNOMON_FFTW_LIBRARY").value_or("none") != "none";
  if (!has_fftw) return {&builtin_provider(), "no library with the FFTW interface is installed"};
  const Spec& output = transform.output.spec;
  const bool strided =
      std::ranges::any_of(transform.axes, [&](std::int64_t axis) { return std::abs(output.strides[axis]) > 1; });
  const bool many_lines = output.size() / output.shape[transform.axes.back()] >= lines_to_fill_vectors;
  if (fftw::installation().is_fftw_itself && (strided || many_lines) && output.bytes() >= bytes_beyond_cache) {
    return {&builtin_provider(), "it transforms neighbouring lines together, which FFTW's estimated plans do not"};
  }
  return {&fftw_provider(), "the FFTW interface is installed"};
}

/// A length that a block of threads cannot transform, or zero.
std::int64_t length_off_chip(const Pass& transform) {
  const GpuProperties& gpu = gpu_properties(transform.input.spec.device.index());
  for (std::size_t i = 0; i < transform.axes.size(); ++i) {
    const bool real = transform.kind != Kind::c2c && i + 1 == transform.axes.size();
    if (!fits_in_block({transform.precision, transform.lengths[i], real}, gpu)) return transform.lengths[i];
  }
  return 0;
}

/// On contiguous lines cuFFT is at the limit of memory for most lengths. These are the kinds where it is not.
bool is_slow_in_cufft(const Pass& line) {
  const std::int64_t length = line.lengths[0];
  const bool real = line.kind != Kind::c2c;
  const std::size_t bytes = static_cast<std::size_t>(length) * size_of(line.input_dtype());
  if (std::has_single_bit(static_cast<std::uint64_t>(length))) return (!real && length <= 32) || bytes > 64 << 10;
  return (real && length % 2 == 0 && length >= 256) || (!device::is_fast_length(length) && length >= 512);
}

/// Why our kernel beats cuFFT on a transform that both can do, or null.
const char* advantage_of_block(const Pass& transform) {
  if (transform.prolog != nullptr || transform.epilog != nullptr) return "it fuses hooks on any layout";
  if (real_dtype(transform.output.spec.dtype) == Dtype::float16) return "it transforms half precision in float32";
  if (transform.output.spec.bytes() < bytes_worth_a_kernel) {
    // There are few such lengths, and each compiles in a moment.
    const auto length = static_cast<std::uint64_t>(transform.lengths[0]);
    return transform.axes.size() == 1 && length <= 256 && std::has_single_bit(length) ? "it launches sooner" : nullptr;
  }
  const std::optional<CufftLayout> layout = cufft_layout(transform);
  const bool one_axis = transform.axes.size() == 1;
  if (has_long_outer_lines(transform) && (one_axis || layout)) return nullptr;
  if (!transform.is_plain()) return "it converts, pads and scales without a pass of their own";
  if (transform.kind == Kind::c2r) return "it needs no copy to protect the input";
  if (!layout) return "it takes this layout without repacking";
  if (layout->input.stride != 1 || layout->output.stride != 1) {
    return one_axis && transform.lengths[0] >= long_line_points ? nullptr : "it reads neighbouring lines together";
  }
  return one_axis && is_slow_in_cufft(transform) ? "it is faster at this kind of length" : nullptr;
}

Choice choose_on_gpu(const char* operation, const Pass& transform, std::string_view forced) {
  if (forced == "cufft") return {&cufft_provider(), "as asked"};
  const std::int64_t too_long = length_off_chip(transform);
  if (too_long != 0) {
    const std::string why =
        text("length {} is too long for a block of threads, or has too large a prime factor", too_long);
    if (forced == "block") fail<ValueError>("{}: provider 'block' cannot be used: {}", operation, why);
    return {&cufft_provider(), why};
  }
  if (forced == "block") return {&block_provider(), "as asked"};
  const char* advantage = advantage_of_block(transform);
  if (advantage != nullptr && cuda::can_compile()) return {&block_provider(), advantage};
  return {&cufft_provider(), advantage != nullptr ? "NVRTC is not installed" : "a kernel of ours would gain nothing"};
}

}  // namespace

Choice choose_provider(const char* operation, const Pass& transform, std::string_view forced) {
  return transform.input.spec.device.is_cpu() ? choose_on_cpu(transform, forced)
                                              : choose_on_gpu(operation, transform, forced);
}

}  // namespace gnomon::fft
