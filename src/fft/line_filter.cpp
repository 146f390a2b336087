#include "fft/line_filter.hpp"

#include "core/format.hpp"

namespace gnomon::fft {

std::string LineFilter::describe() const {
  return text("transform, multiply and transform back {} {} of {} along axis {} in {}{}{}", real ? "real" : "complex",
              windows ? "windows" : "lines", length, axis, precision,
              windows ? text(", keeping {} of each (overlap-save)", windows->hop) : "",
              adds_odd_bins ? ", adding the odd bins' part" : "");
}

}  // namespace gnomon::fft
