#include "fft/builtin/across_lines.hpp"

#include "fft/builtin/products.hpp"

namespace gnomon::fft::builtin {

template <class T>
AcrossLines<T>::AcrossLines(Batch batch, int vector_bytes)
    : batch_(std::move(batch)),
      vector_bytes_(vector_bytes),
      lanes_(lanes_in<T>(vector_bytes)),
      lines_(batch_.line_count()),
      groups_(divide_up(lines_, lanes_)),
      first_(batch_.transform, vector_bytes),
      buffers_size_(RowBuffers<T>::scratch_size(first_.buffer_rows(), vector_bytes)) {
  if (batch_.back) back_.emplace(*batch_.back, vector_bytes);
}

template <class T>
void AcrossLines<T>::aim(Panels& panels, std::int64_t group) const {
  const layout::Loop& inner = batch_.loops.front();
  const std::int64_t first = group * lanes_;
  const std::int64_t count = std::min(lanes_, lines_ - first);
  for (std::int64_t lane = 0; lane < count;) {
    const layout::Offsets at = layout::offsets_at(batch_.loops, first + lane);
    const std::int64_t run = std::min(count - lane, inner.extent - (first + lane) % inner.extent);
    for (std::size_t operand = 0; operand < panels.size(); ++operand) {
      Panel& panel = panels[operand];
      const std::int64_t step = inner.strides[operand];
      for (std::int64_t i = 0; i < run; ++i) panel.starts[lane + i] = at[operand] + i * step;
      panel.adjacent = run == lanes_ && step == panel.parts;
    }
    lane += run;
  }
  for (Panel& panel : panels) std::fill_n(panel.starts.begin() + count, lanes_ - count, panel.starts[0]);
}

template <class T>
void AcrossLines<T>::multiply(const Panel& panel, const T* spectrum, T* rows, T* spare) const {
  const std::int64_t bins = batch_.transform.output_count();
  if (std::count(panel.starts.begin(), panel.starts.begin() + lanes_, panel.starts[0]) == lanes_) {
    Products<T>::rows_by_numbers(vector_bytes_, bins, rows, spectrum + panel.starts[0], panel.stride, rows);
  } else {
    PanelMoves<T>::gather(vector_bytes_, panel, bins, spectrum, spare);
    Products<T>::rows_by_rows(vector_bytes_, bins, rows, spare);
  }
}

template <class T>
void AcrossLines<T>::run(const Frame& frame, std::int64_t begin, std::int64_t end, Team<T> team) const {
  const Lines& input = batch_.input;
  const Lines& output = batch_.output;
  const auto panel_of = [&](const Lines& lines, std::size_t operand) {
    return Panel{.stride = lines.stride, .parts = lines.parts, .ahead = lanes_ * batch_.loops.front().strides[operand]};
  };
  Panels panels{panel_of(output, Batch::of_output), panel_of(input, Batch::of_input),
                panel_of(batch_.spectrum, Batch::of_spectrum)};
  const RowBuffers<T> buffers(team.scratch, buffers_size_);
  const std::int64_t element_size = input.parts * lanes_;
  for (std::int64_t task = begin; task < end; ++task) {
    aim(panels, task % groups_);
    const Stretch read = batch_.read_by(task / groups_);
    T* rows = buffers.first;
    std::fill_n(rows, read.offset * element_size, T{0});
    PanelMoves<T>::gather(vector_bytes_, panels[Batch::of_input], read.count,
                          input.in<T>(frame) + read.first * input.stride, rows + read.offset * element_size);
    std::fill(rows + (read.offset + read.count) * element_size, rows + batch_.transform.input_count() * element_size,
              T{0});

    rows = first_.run(rows, buffers);
    if (back_) {
      multiply(panels[Batch::of_spectrum], batch_.spectrum.in<T>(frame), rows, buffers.other_than(rows));
      rows = back_->run(rows, buffers);
    }

    const Stretch written = batch_.written_by(task / groups_);
    PanelMoves<T>::scatter(vector_bytes_, panels[Batch::of_output], written.count,
                           rows + written.offset * output.parts * lanes_,
                           output.in<T>(frame) + written.first * output.stride, static_cast<T>(batch_.scale));
  }
}

template class AcrossLines<float>;
template class AcrossLines<double>;

}  // namespace gnomon::fft::builtin
