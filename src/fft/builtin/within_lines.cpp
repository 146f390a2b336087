#include "fft/builtin/within_lines.hpp"

#include "fft/builtin/products.hpp"

namespace gnomon::fft::builtin {
namespace {

/// Copies `count` elements of `parts` scalars each.
template <class T>
void copy_elements(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride, std::int64_t count,
                   std::int64_t parts, Team<T> team) {
  team.share(count, parts, [=](std::int64_t begin, std::int64_t end, int) {
    if (from_stride == parts && to_stride == parts) {
      std::copy(from + begin * parts, from + end * parts, to + begin * parts);
    } else if (parts == 1) {
      for (std::int64_t i = begin; i < end; ++i) to[i * to_stride] = from[i * from_stride];
    } else {
      for (std::int64_t i = begin; i < end; ++i) std::memcpy(to + i * to_stride, from + i * from_stride, 2 * sizeof(T));
    }
  });
}

bool is_whole(const Lines& lines, const Stretch& stretch, std::int64_t count) {
  return lines.is_contiguous() && stretch.count == count;
}

}  // namespace

template <class T>
WithinLines<T>::WithinLines(Batch batch, int vector_bytes)
    : batch_(std::move(batch)),
      vector_bytes_(vector_bytes),
      windows_(batch_.window_count()),
      first_(batch_.transform, vector_bytes) {
  if (batch_.back) back_.emplace(*batch_.back, vector_bytes);
  if (back_ || !batch_.output.is_contiguous() ||
      !is_whole(batch_.input, batch_.read_by(0), batch_.transform.input_count())) {
    staged_size_ = scratch_piece(task_size() + 2);
  }
}

template <class T>
const T* WithinLines<T>::contiguous_input(const T* line, const Stretch& read, T* staged, Team<T> team) const {
  const Lines& input = batch_.input;
  const std::int64_t count = batch_.transform.input_count();
  const T* const first = line + read.first * input.stride;
  if (is_whole(input, read, count)) return first;
  std::fill_n(staged, read.offset * input.parts, T{0});
  copy_elements(first, input.stride, staged + read.offset * input.parts, input.parts, read.count, input.parts, team);
  std::fill(staged + (read.offset + read.count) * input.parts, staged + count * input.parts, T{0});
  return staged;
}

template <class T>
void WithinLines<T>::multiply(const T* spectrum, T* bins, Team<T> team) const {
  const std::int64_t stride = batch_.spectrum.stride;
  team.share(batch_.transform.output_count(), 2, [&](std::int64_t begin, std::int64_t end, int) {
    if (batch_.spectrum.is_contiguous()) {
      Products<T>::line_by_line(vector_bytes_, end - begin, bins + 2 * begin, spectrum + 2 * begin, 1,
                                bins + 2 * begin);
      return;
    }
    for (std::int64_t k = begin; k < end; ++k) {
      layout::store_unaligned(bins + 2 * k, times(Complex<T>{bins[2 * k], bins[2 * k + 1]}, spectrum + k * stride));
    }
  });
}

template <class T>
void WithinLines<T>::run(const Frame& frame, std::int64_t begin, std::int64_t end, Team<T> team) const {
  const Lines& output = batch_.output;
  const auto scale = static_cast<T>(batch_.scale);
  T* const staged = team.scratch;
  team = team.after(staged_size_);
  for (std::int64_t task = begin; task < end; ++task) {
    const layout::Offsets at = layout::offsets_at(batch_.loops, task / windows_);
    const T* const source = contiguous_input(batch_.input.in<T>(frame) + at[Batch::of_input],
                                             batch_.read_by(task % windows_), staged, team);
    const Stretch written = batch_.written_by(task % windows_);
    T* const destination = output.in<T>(frame) + at[Batch::of_output] + written.first * output.stride;
    T* const result = is_whole(output, written, batch_.result_count()) ? destination : staged;
    if (back_) {
      first_.run(source, staged, 1, team);
      multiply(batch_.spectrum.in<T>(frame) + at[Batch::of_spectrum], staged, team);
      back_->run(staged, result, scale, team);
    } else {
      first_.run(source, result, scale, team);
    }
    if (result == destination) continue;
    copy_elements(staged + written.offset * output.parts, output.parts, destination, output.stride, written.count,
                  output.parts, team);
  }
}

template class WithinLines<float>;
template class WithinLines<double>;

}  // namespace gnomon::fft::builtin
