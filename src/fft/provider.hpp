#pragma once

#include <gnomon/fft/transform.hpp>

#include "plan/builder.hpp"

namespace gnomon::fft {

/// A transform between two regions: a whole problem, or the part of one that a provider does in a step.
struct Pass {
  Kind kind = Kind::c2c;
  Direction direction = Direction::forward;
  /// float32 or float64: what the arithmetic is done in.
  Dtype precision = Dtype::float32;
  /// Along a transformed axis the input may be shorter than input_shape(), and is then padded with zeros.
  /// Neither is empty. They are separate, or for c2c they may be the same elements.
  Region input;
  Region output;
  /// Real transforms halve the last.
  Dims axes;
  Dims lengths;
  double scale = 1;
  const Hook* prolog = nullptr;
  const Hook* epilog = nullptr;
  /// The input is a temporary, which the pass may overwrite.
  bool input_is_scratch = false;

  /// The input's shape with its padding.
  [[nodiscard]] Dims input_shape() const;
  /// The dtypes that the transform reads and writes when nothing is converted.
  [[nodiscard]] Dtype input_dtype() const { return kind == Kind::r2c ? precision : complex_dtype(precision); }
  [[nodiscard]] Dtype output_dtype() const { return kind == Kind::c2r ? precision : complex_dtype(precision); }
  [[nodiscard]] bool is_padded() const { return input.spec.shape != input_shape(); }
  [[nodiscard]] bool is_in_place() const { return input.place == output.place; }
  /// True when there is nothing to convert, conjugate, pad or scale.
  [[nodiscard]] bool is_plain() const {
    return input.spec.dtype == input_dtype() && output.spec.dtype == output_dtype() && !input.spec.conjugate &&
           !is_padded() && scale == 1;
  }
  /// An estimate of the twiddles and chirps that a library keeps for these lengths.
  [[nodiscard]] std::size_t table_bytes() const;
  /// Such as "forward c2c of length (64,) along axes (1,)".
  [[nodiscard]] std::string describe() const;
};

/// A library or a kernel that does transforms. What it refuses, the planner repacks and offers again, so it must take
/// at least a plain pass without hooks between dense temporaries whose transformed axes are innermost.
class Provider {
 public:
  Provider() = default;
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  virtual ~Provider() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// The most axes in one pass: at most three.
  [[nodiscard]] virtual std::size_t max_axes() const = 0;
  /// False if its c2r gives NumPy's result only for a spectrum that is exactly Hermitian. The planner then makes the
  /// input so first, and offers it only scratch inputs.
  [[nodiscard]] virtual bool takes_any_spectrum(const Pass& pass) const = 0;
  /// The step that does `pass` exactly as stated, or nothing. It may reserve workspace for the step's own use, and adds
  /// no steps. It leaves the input as it was, unless that is scratch or the output.
  [[nodiscard]] virtual std::optional<Step> build(const Pass& pass, ScheduleBuilder& builder) const = 0;
};

/// Each throws LibraryError if its library is missing.
const Provider& fftw_provider();
const Provider& builtin_provider();
const Provider& cufft_provider();
const Provider& block_provider();

LibraryStatus fftw_status();
/// Empty in a build without CUDA.
std::optional<LibraryStatus> cufft_status();

}  // namespace gnomon::fft
