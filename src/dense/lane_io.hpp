#pragma once

// Moves matrices between memory and the lanes of vectors, for kernels/small.cuh.

#include "core/thread_pool.hpp"
#include "dense/kernels/small.cuh"
#include "dense/lanes.hpp"
#include "dense/small.hpp"

namespace gnomon::linalg::dense {

template <class Scalar, int Bytes>
class LaneIo {
  using Part = device::detail::PartOf<Scalar>;
  using Real = Lanes<Part, Bytes>;
  template <Port Which>
  using Stored = kernels::dense::Stored<Which, Scalar>;

 public:
  using T = std::conditional_t<device::detail::is_complex_number<Scalar>, device::Complex<Real>, Real>;
  using Team = LaneTeam;
  static constexpr int rows = small_order;
  static constexpr int columns = small_order;
  static constexpr int chunk = small_order;
  static constexpr int lanes = Real::count;

  /// For the members from `first` on.
  LaneIo(const Job& job, const JobArguments& arguments, std::int64_t first)
      : job_(job),
        arguments_(arguments),
        first_(first),
        live_(static_cast<int>(std::min<std::int64_t>(lanes, arguments.members - first))) {}

  [[nodiscard]] const Job& job() const { return job_; }
  static constexpr bool may_have(Port /*port*/) { return true; }
  [[nodiscard]] double cutoff() const { return arguments_.cutoff; }
  static Team team() { return {}; }
  static constexpr bool moves_on_with_same_matrices() { return false; }
  static int first_column() { return 0; }
  [[nodiscard]] int end_column(Port port) const { return job_.ports[port].columns; }

  template <Port Which, class Element, int Width>
  void load(device::Matrix<Element, rows, Width, Team>& matrix, int first = 0) const {
    const kernels::dense::Layout layout = job_.ports[Which];
    const std::array<Stored<Which>*, lanes> starts = starts_of<Which>(first);
    const Fill fill = Which == Port::a || Which == Port::metric ? job_.fill : Fill::general;
    for (int i = 0; i < layout.rows; ++i) {
      prefetch_share(starts[0], layout, i);
      const int end = fill == Fill::general || fill >= Fill::upper ? matrix.columns() : i + 1;
      for (int j = fill >= Fill::upper ? i : 0; j < end; ++j)
        matrix(i, j) = gathered<Element>(starts, i * layout.row + j * layout.column);
    }
    if (fill != Fill::general)
      matrix.for_each(
          [&](int i, int j, Element& element) { element = kernels::dense::filled<Element>(fill, i, j, matrix); });
    if (layout.conjugate)
      matrix.for_each([](int, int, Element& element) { element = device::detail::conjugate(element); });
  }

  template <Port Which, class Element, int Width>
  void store(const device::Matrix<Element, rows, Width, Team>& matrix, int first = 0, Fill fill = Fill::general) const {
    const kernels::dense::Layout layout = job_.ports[Which];
    if (!layout.exists) return;
    const std::array<Stored<Which>*, lanes> starts = starts_of<Which>(first);
    for (int i = 0; i < layout.rows; ++i) {
      prefetch_share(starts[0], layout, i);
      for (int j = 0; j < std::min(matrix.columns(), layout.columns); ++j) {
        const auto element = kernels::dense::filled<Element>(fill, i, j, matrix);
        scatter(layout.conjugate ? device::detail::conjugate(element) : element, starts,
                i * layout.row + j * layout.column);
      }
    }
  }

  template <Port Which, class Element>
  [[nodiscard]] Element load_scalar() const {
    return gathered<Element>(starts_of<Which>(0), 0);
  }

  template <Port Which, class Element>
  void store_scalar(const Element& value, int row = 0) const {
    if (job_.has(Which)) scatter(value, starts_of<Which>(0), row * job_.ports[Which].row);
  }

  void report(const Real& status) const {
    for (int lane = 0; lane < live_; ++lane)
      arguments_.reports.note(first_ + lane, static_cast<int>(status.values[lane]), job_.is_first_status);
  }

 private:
  /// Lanes past the end of the batch repeat its last member.
  template <Port Which>
  [[nodiscard]] std::array<Stored<Which>*, lanes> starts_of(int column) const {
    const kernels::dense::Layout& layout = job_.ports[Which];
    std::array<Stored<Which>*, lanes> starts{};
    for (int lane = 0; lane < lanes; ++lane) {
      starts[lane] = static_cast<Stored<Which>*>(arguments_.ports[Which]) +
                     (first_ + std::min(lane, live_ - 1)) * layout.member + column * layout.column;
    }
    return starts;
  }

  /// The processor does not foresee the next members from accesses that alternate among these. Each row asks for a
  /// share.
  template <class Element>
  static void prefetch_share(const Element* start, const kernels::dense::Layout& layout, int row) {
    if (layout.member != std::int64_t{layout.rows} * layout.columns || layout.columns > chunk) return;
    const auto share = static_cast<std::int64_t>(sizeof(Element)) * lanes * layout.columns;
    const char* next = reinterpret_cast<const char*>(start) + (2 * layout.rows + row) * share;
    for (std::int64_t byte = 0; byte < share; byte += 64) __builtin_prefetch(next + byte);
  }

  template <class Element, class From>
  static Element gathered(const std::array<From*, lanes>& starts, std::int64_t offset) {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) -> Element {
      using Values = typename Real::Values;
      if constexpr (device::detail::is_complex_number<From>) {
        return {Values{starts[Lane][offset].re...}, Values{starts[Lane][offset].im...}};
      } else {
        return Values{static_cast<Part>(starts[Lane][offset])...};
      }
    }(std::make_integer_sequence<int, lanes>{});
  }

  template <class Element, class To>
  static void scatter(const Element& element, const std::array<To*, lanes>& starts, std::int64_t offset) {
    for (int lane = 0; lane < lanes; ++lane) {
      if constexpr (device::detail::is_complex_number<To>) {
        starts[lane][offset] = {element.re.values[lane], element.im.values[lane]};
      } else {
        starts[lane][offset] = static_cast<To>(element.values[lane]);
      }
    }
  }

  const Job& job_;
  const JobArguments& arguments_;
  std::int64_t first_;
  int live_;
};

}  // namespace gnomon::linalg::dense
