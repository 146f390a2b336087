#pragma once

#include <gnomon/array.hpp>

namespace gnomon {

/// Copies `source` into `destination`, which has the same shape and any strides, dtype and device.
///
/// Conversion rounds to nearest, ties to even. A floating-point value goes to an integer by truncation, saturating,
/// with NaN as zero. Complex to real is refused. Overlapping arrays give the result of separate ones.
///
/// If either array is on a GPU, the context must be on that GPU. A copy within a GPU is asynchronous. Host memory is
/// never in use after the call returns, so a copy between devices cannot be captured in a CUDA graph.
GNOMON_API void copy(const Context& context, const ConstView& source, const View& destination);

/// A dense copy on the context's device, with the source's order of axes in memory.
/// A copy from a GPU to a CPU context reads on that GPU's default stream; use to_host for another stream.
GNOMON_API Array copy_to(const Context& context, const ConstView& source);

/// A copy in host memory, in C order, made after the work already on the context's stream.
GNOMON_API Array to_host(const Context& context, const ConstView& source);

/// As copy_to, in another dtype.
GNOMON_API Array convert(const Context& context, const ConstView& source, Dtype dtype);

/// numpy.transpose(source, axes) as a new array in C order, on the context's device.
GNOMON_API Array permute(const Context& context, const ConstView& source, const Dims& axes);

}  // namespace gnomon
