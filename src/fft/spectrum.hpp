#pragma once

// Steps that change a spectrum where it lies. It is complex64 or complex128, aligned to its elements' size.

#include "fft/provider.hpp"

namespace gnomon::fft {

/// spectrum *= scale * factor. The factor has the spectrum's shape and any dtype.
void add_multiply(ScheduleBuilder& builder, const Region& spectrum, const Region& factor, double scale);

/// Rewrites the input of a c2r pass as the exactly Hermitian spectrum that has the same result in NumPy.
void add_make_hermitian(ScheduleBuilder& builder, const Pass& pass);

}  // namespace gnomon::fft
