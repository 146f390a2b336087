// Chooses the CPU's loop for a product. Formats without one of their own are walked value by value.

#include "core/format.hpp"
#include "sparse/cpu_rows.hpp"
#include "sparse/hooks.hpp"
#include "sparse/providers.hpp"

namespace gnomon::sparse {
namespace {

using ops::Product;

/// Given one repeat.
using Loop = std::function<void(const Frame&, const Structure&, Product)>;

/// Calls `visit(element of c, its number in C order)`.
template <class T, class Visit>
void for_each_result(int threads, const Product& product, const Visit& visit) {
  parallel_for(threads, product.members * product.rows, 1 + 4 * items_worth_a_thread / product.columns,
               [&](std::int64_t begin, std::int64_t end, int) {
                 for (std::int64_t at = begin, member = begin / product.rows, row = begin % product.rows; at < end;
                      ++at) {
                   T* c = static_cast<T*>(product.c.data) + member * product.c.member + row * product.c.row;
                   for (std::int64_t j = 0; j < product.columns; ++j)
                     visit(c[j * product.c.column], at * product.columns + j);
                   if (++row == product.rows) {
                     row = 0;
                     ++member;
                   }
                 }
               });
}

template <class T>
void scale_by_beta(int threads, Product product) {
  product.alpha = {1, 0};
  for_each_result<T>(threads, product, [&](T& c, std::int64_t /*number*/) { ops::finish(product, T{}, c); });
}

bool is_plain(const Level& level, LevelKind kind, int dimension) {
  return level.kind == kind && level.expression == Expression{dimension} && level.bits == 0;
}

/// True for CSR, or for a batch of it, with the major dimension that is given.
bool is_segmented(const Problem& problem, int major, int minor) {
  const std::vector<Level>& levels = problem.outline->format.levels();
  const int batch = problem.outline->format.rank() - 2;
  if (std::ssize(levels) != batch + 2) return false;
  for (int i = 0; i < batch; ++i) {
    if (!is_plain(levels[i], LevelKind::dense, i) && levels[i].kind != LevelKind::batch) return false;
  }
  return is_plain(levels[batch], LevelKind::dense, major) && is_plain(levels[batch + 1], LevelKind::compressed, minor);
}

template <class T, class Index>
class Chooser {
 public:
  Chooser(ScheduleBuilder& builder, const Problem& problem, const Operands& operands)
      : builder_(builder), problem_(problem), operands_(operands) {}

  std::pair<const char*, Loop> choose() {
    const Structure& a = *problem_.outline;
    const int row = problem_.row_dimension();
    const int inner = problem_.inner_dimension();
    if (a.stored() == 0 || problem_.inner() == 0)
      return {"scale by beta", [](const Frame& frame, const Structure&, const Product& product) {
                scale_by_beta<T>(frame.context->threads(), product);
              }};
    if (is_segmented(problem_, row, inner)) return {"sum each row", by_rows};
    if (problem_.is(row == 0 ? "DCSR" : "DCSC") && a.is_canonical) return {"sum each stored row", by_stored_rows};
    if (problem_.columns() == 1 && operands_.b.spec.strides[2] == 1) {
      if (problem_.is("DIAI") || problem_.is("DIAJ")) return {"sum the diagonals", by_diagonals()};
      if (const Loop loop = by_blocks()) return {"sum each row of blocks", loop};
    }
    if (a.format.rank() == 2 && is_segmented(problem_, inner, row))
      return {"spread each column", spreading(along_columns)};
    if (problem_.is("COO")) {
      return {"spread each value",
              spreading([row](const Structure& of, const Decoded&, Long begin, Long end, const auto& add) {
                const Index* rows = at(of.coordinates(row));
                const Index* inners = at(of.coordinates(1 - row));
                for (Long i = begin; i < end; ++i) add(i, 0, rows[i], inners[i]);
              })};
    }
    return {"walk the levels, and spread each value",
            spreading([row, inner](const Structure&, const Decoded& decoded, Long begin, Long end, const auto& add) {
              ops::Cursor<Long> cursor({decoded.shape}, decoded.arrays);
              for (Long i = begin; i < end; ++i) {
                if (cursor.seek(i)) add(i, cursor.member(), cursor(row), cursor(inner));
              }
            })};
  }

 private:
  static const Index* at(ops::Indices indices) { return static_cast<const Index*>(indices.data); }

  static void by_rows(const Frame& frame, const Structure& a, Product product) {
    const int last = a.recipe().depth() - 1;
    for (std::int64_t member = 0; member < product.members; ++member) {
      SegmentedRows<T, Index>(product, at(a.segments(last)) + member * product.rows, product.rows,
                              a.levels[last].longest, at(a.coordinates(last)), nullptr)
          .multiply(frame.context->threads());
      for (ops::DenseAt* dense : {&product.b, &product.c}) dense->data = static_cast<T*>(dense->data) + dense->member;
    }
  }

  static void by_stored_rows(const Frame& frame, const Structure& a, Product product) {
    scale_by_beta<T>(frame.context->threads(), product);
    product.beta = {1, 0};
    SegmentedRows<T, Index>(product, at(a.segments(1)), a.levels[0].count, a.levels[1].longest, at(a.coordinates(1)),
                            at(a.coordinates(0)))
        .multiply(frame.context->threads());
  }

  [[nodiscard]] Loop by_diagonals() const {
    const bool transposed = problem_.options.transpose_a;
    return [inner = problem_.inner(), transposed, by_rows = problem_.is("DIAI") != transposed](
               const Frame& frame, const Structure& a, const Product& product) {
      multiply_diagonals<T>(frame.context->threads(), product, a.coordinates(0), inner, transposed ? -1 : 1, by_rows);
    };
  }

  [[nodiscard]] Loop by_blocks() const {
    const Structure& outline = *problem_.outline;
    const std::vector<Level>& levels = outline.format.levels();
    if (levels.size() != 4 || outline.format.rank() != 2 || problem_.options.transpose_a ||
        outline.kernel_shape.overhangs)
      return {};
    const int height = levels[0].expression.operand;
    const int width = levels[1].expression.operand;
    if (outline.format != formats::bsr({height, width})) return {};
    constexpr std::array squares{multiply_blocks<T, 0>, multiply_blocks<T, 0>, multiply_blocks<T, 2>,
                                 multiply_blocks<T, 3>, multiply_blocks<T, 4>};
    return [=, multiply = squares.at(height == width && height <= 4 ? height : 0)](
               const Frame& frame, const Structure& a, const Product& product) {
      multiply(frame.context->threads(), product, a.segments(1), a.coordinates(1), height, width);
    };
  }

  static constexpr auto along_columns = [](const Structure& a, const Decoded&, Long begin, Long end, const auto& add) {
    for_each_in_segments(at(a.segments(1)), a.parents(1), begin, end,
                         [&, rows = at(a.coordinates(1))](Long i, Long column) { add(i, 0, rows[i], column); });
  };

  /// Each part of the values goes to sums of its own, so there are no more parts than the values make worth while.
  template <class Walk>
  Loop spreading(const Walk& walk) {
    const Dims& shape = operands_.c.spec.shape;
    const std::int64_t stored = problem_.outline->stored();
    const std::int64_t size = shape[0] * shape[2] * shape[3];
    const std::int64_t parts = std::clamp<std::int64_t>(
        std::min(stored * shape[3] / items_worth_a_thread, stored / (shape[0] * shape[2])), 1, problem_.threads);
    const Place all_sums = builder_.workspace().reserve(parts * size * sizeof(T));
    const Place room = builder_.workspace().reserve(Decoded::bytes_for(*problem_.outline));
    return [=](const Frame& frame, const Structure& a, const Product& product) {
      const Decoded decoded(*frame.context, a, frame[room]);
      T* all = reinterpret_cast<T*>(frame[all_sums]);
      for_each_part(frame.context->threads(), parts, [&](std::int64_t part) {
        T* sums = all + part * size;
        std::fill_n(sums, size, T{});
        const auto values = static_cast<const T*>(product.values);
        const auto b = static_cast<const T*>(product.b.data);
        const auto with = [&](auto columns) {
          walk(a, decoded, share_of(stored, part, parts), share_of(stored, part + 1, parts),
               [=, rows = product.rows, strides = product.b](Long position, Long member, Long row, Long inner) {
                 const T value = values[position];
                 T* __restrict to = sums + (member * rows + row) * columns;
                 const T* from = b + member * strides.member + inner * strides.row;
                 for (Long j = 0; j < columns; ++j) to[j] = to[j] + value * from[j];
               });
        };
        product.columns == 1 ? with(std::integral_constant<Long, 1>{}) : with(product.columns);
      });
      for_each_result<T>(frame.context->threads(), product, [&](T& c, std::int64_t number) {
        T sum = all[number];
        for (std::int64_t part = 1; part < parts; ++part) sum = sum + all[part * size + number];
        ops::finish(product, sum, c);
      });
    };
  }

  ScheduleBuilder& builder_;
  const Problem& problem_;
  const Operands& operands_;
};

}  // namespace

void add_cpu_product(ScheduleBuilder& builder, const Problem& problem, const Operands& operands) {
  const auto [words, loop] = with_element_type(problem.compute, [&]<class T>(T /*type*/) {
    return problem.outline->index_dtype == Dtype::int32 ? Chooser<T, std::int32_t>(builder, problem, operands).choose()
                                                        : Chooser<T, std::int64_t>(builder, problem, operands).choose();
  });
  builder.add({.description = text("{} of {}", words, problem.outline->format.name()),
               .run = [operands, multiply = loop,
                       bytes = static_cast<std::int64_t>(size_of(problem.compute))](const Frame& frame) {
                 Product product = product_at(frame, operands);
                 for (std::int64_t repeat = 0; repeat < product.repeats; ++repeat) {
                   multiply(frame, Execution::of(frame).structure, product);
                   for (ops::DenseAt* dense : {&product.b, &product.c})
                     dense->data = static_cast<std::byte*>(dense->data) + dense->repeat * bytes;
                 }
               }});
}

}  // namespace gnomon::sparse
