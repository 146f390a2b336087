#pragma once

// Discrete Fourier transforms, spectral filters and convolution. See docs/fft.md.
#include <gnomon/fft/filter.hpp>
#include <gnomon/fft/transform.hpp>
