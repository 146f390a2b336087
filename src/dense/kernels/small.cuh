#pragma once

#include <dense/kernels/small_factors.cuh>
#include <dense/kernels/small_spectra.cuh>

namespace gnomon::kernels::dense {

template <Kind What, class Io>
GNOMON_INLINE void run_job(Io& io) {
  if constexpr (What == Kind::eigh) {
    run_eigh(io);
  } else if constexpr (What == Kind::svd) {
    run_svd(io);
  } else {
    run_factors<What>(io);
  }
}

}  // namespace gnomon::kernels::dense
