#include "core/format.hpp"
#include "fft/provider.hpp"

namespace gnomon::fft {

Dims Pass::input_shape() const {
  Dims shape = input.spec.shape;
  for (std::size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = lengths[i];
  if (kind == Kind::c2r) shape[axes.back()] = lengths.back() / 2 + 1;
  return shape;
}

std::string Pass::describe() const {
  const char* type = kind == Kind::r2c                 ? "r2c"
                     : kind == Kind::c2r               ? "c2r"
                     : direction == Direction::forward ? "forward c2c"
                                                       : "inverse c2c";
  return text("{} of length {} along axes {} in {}{}{}{}{}", type, lengths, axes, precision,
              is_in_place() ? ", in place" : "", scale == 1 ? "" : text(", times {:g}", scale),
              prolog != nullptr ? ", with the prolog" : "", epilog != nullptr ? ", with the epilog" : "");
}

}  // namespace gnomon::fft
