// Builds a tensor of sorted entries.

#include "core/format.hpp"
#include "sparse/entries.hpp"
#include "sparse/kernels/assemble.cuh"
#include "sparse/kernels/check.cuh"

namespace gnomon::sparse {
namespace {

/// Thrown for a result that its index type cannot hold, and for one that would store too much.
struct NeedsWiderIndices {};
struct StoresTooMuch {};

class Assembler {
 public:
  Assembler(const Context& context, const Entries& entries, Structure target, std::int64_t most)
      : context_(context),
        entries_(entries),
        keys_(entries.keys),
        target_(std::make_shared<Structure>(std::move(target))),
        most_(most) {}

  Tensor build(const ConstView& values) {
    if (is_plain()) {
      add_plain_levels();
    } else {
      places_ = zeros(context_, Dtype::int64, {keys_.count});
      while (next() < recipe().depth()) add_level();
    }
    target_->settle();
    const Dims shape{target_->stored()};
    const Array made =
        recipe().pads() ? zeros(context_, values.dtype(), shape) : empty(context_, values.dtype(), shape);
    run(context_, keys_.count,
        ops::WriteValues{values_of(values), indices_of(entries_.origins), places(), keys_.count, values_of(made)});
    return {target_, made};
  }

 private:
  [[nodiscard]] const FormatRecipe& recipe() const { return target_->recipe(); }
  [[nodiscard]] int next() const { return static_cast<int>(target_->levels.size()); }
  [[nodiscard]] Long* places() const { return static_cast<Long*>(places_.data()); }

  [[noreturn]] void refuse(int level, std::string_view reason) const {
    fail<ValueError>("convert: the tensor does not fit {}: level {} ({}) {}", target_->format.name(), level,
                     recipe().expression_text(level), reason);
  }

  /// True for COO, CSR, CSC and their like, in which each entry is a position of the last level.
  [[nodiscard]] bool is_plain() const {
    const int depth = recipe().depth();
    const int first = depth > 1 && recipe().levels[0].kind == LevelKind::dense ? 1 : 0;
    return depth > 0 && !entries_.repeats && recipe().levels[first].kind == LevelKind::compressed &&
           recipe().chain_end(first) == depth - 1;
  }

  void add_plain_levels() {
    if (recipe().levels[0].kind == LevelKind::dense) add_count(extent(0), extent(0));
    const int first = next();
    add_count(keys_.count, keys_.count);
    if (first == 0) {
      const std::array<std::int64_t, 2> ends{0, keys_.count};
      copy(context_, view(ends), new_positions());
    } else {
      add_positions({});
    }
    add_coordinates(first, {});
  }

  [[nodiscard]] std::int64_t extent(int level) const { return target_->arrays.levels[level].extent; }

  void add_count(std::int64_t count, std::int64_t longest) {
    const int level = next();
    if (level + 1 == recipe().depth() && count > most_) throw StoresTooMuch{};
    const ops::LevelArrays& bounds = target_->arrays.levels[level];
    if (has_coordinates(recipe().levels[level]) && target_->index_dtype == Dtype::int32 &&
        std::max<std::int64_t>({count, bounds.lowest + bounds.extent - 1, -bounds.lowest}) >= 1LL << 31)
      throw NeedsWiderIndices{};
    target_->levels.push_back({.storage{}, .count = count, .longest = longest});
  }

  View new_positions() {
    const Array made = empty(context_, target_->index_dtype, {target_->parents(next() - 1) + 1});
    target_->levels.back().segments = target_->levels.back().storage.positions = made;
    return View(made.data(), made.spec());
  }

  void add_positions(ops::Indices starts) {
    const View positions = new_positions();
    run(context_, positions.size(), ops::WritePositions{keys_, places(), starts, indices_of(positions)});
    measure_segments(context_, *target_, positions, 1);
  }

  /// Of the last level so far, and of the singleton levels that go with it.
  void add_coordinates(int first, ops::Indices starts) {
    const std::int64_t count = target_->levels.back().count;
    for (int level = first; level <= recipe().chain_end(first); ++level) {
      if (level > first) add_count(count, 1);
      const Level& own = recipe().levels[level];
      const int delta_bits = own.kind == LevelKind::delta ? own.bits : 0;
      const Dtype dtype = target_->coordinate_dtype(level);
      const Array made = empty(context_, own.bits == delta_bits ? dtype : target_->index_dtype, {count});
      run(context_, keys_.count, ops::WriteCoordinates{keys_, level, delta_bits, starts, indices_of(made), places()});
      if (made.dtype() != dtype) require_narrow(level, made);
      target_->levels.back().storage.coordinates = plain(context_, made, dtype);
    }
  }

  void require_narrow(int level, const ConstView& coordinates) const {
    const int bits = recipe().levels[level].bits;
    const Long lowest =
        recipe().levels[level].expression.operation == Expression::Operation::difference ? -(1 << (bits - 1)) : 0;
    const auto found = measured<ops::Findings>(context_, [&](ops::Findings* findings) {
      run(context_, coordinates.size(),
          ops::CheckRange{indices_of(coordinates), lowest, lowest + (1 << bits), findings});
    });
    if (found.fault != 0) {
      refuse(level, text("has {} bits, which cannot hold {}", bits,
                         read_index(context_, coordinates, ops::past_every_place - found.fault)));
    }
  }

  void add_level() {
    const int level = next();
    const Level& own = recipe().levels[level];
    if (!has_coordinates(own)) {
      add_count(target_->count_under(level, extent(level)), extent(level));
      run(context_, keys_.count, ops::PlaceInDense{keys_, level, extent(level), places()});
      return;
    }
    const bool is_delta = own.kind == LevelKind::delta;
    const Array starts = zeros(context_, is_delta ? Dtype::int64 : index_dtype_for(keys_.count), {keys_.count + 1});
    run(context_, keys_.count,
        ops::CountPositions{keys_, level, recipe().chain_end(level), is_delta ? own.bits : 0, indices_of(starts)});
    add_count(sum_before_each(context_, starts), 0);
    add_positions(indices_of(starts));
    add_coordinates(level, indices_of(starts));
    if (!has_positions(own)) pad_segments(level, std::max(own.count, 1));
    if (recipe().batch_levels > 0) split_members(level);
  }

  /// Makes a fixed level of the compressed one that was built for it.
  void pad_segments(int level, std::int64_t count) {
    const Structure::Level compressed = target_->levels.back();
    if (compressed.longest > count)
      refuse(level, text("has room for {} coordinates, and needs {}", count, compressed.longest));
    if (count > extent(level) && target_->parents(level) > 0)
      refuse(level, text("is to store {} coordinates, and has only {}", count, extent(level)));
    const ops::Indices positions = target_->segments(level);
    const ops::Indices present = target_->coordinates(level);
    target_->levels.pop_back();
    add_count(target_->count_under(level, count), count);
    const Array made = empty(context_, target_->index_dtype, {target_->levels.back().count});
    const Array moves = empty(context_, Dtype::int64, {compressed.count});
    run(context_, target_->parents(level),
        ops::PadSegments{positions, present, count, keys_.fields[level].lowest, indices_of(made), moves.data<Long>()});
    run(context_, keys_.count, ops::Reorder{indices_of(places_), indices_of(moves), indices_of(places_)});
    target_->levels.back().storage.coordinates = made;
  }

  void split_members(int level) {
    Structure::Level& own = target_->levels.back();
    const std::int64_t members = target_->parents(level - 1);
    const std::int64_t each = members > 0 ? own.count / members : 0;
    const Array apart = empty(context_, target_->index_dtype, {members * (extent(level - 1) + 1)});
    run(context_, apart.size(),
        ops::JoinMembers{indices_of(apart), target_->segments(level), extent(level - 1), each, true});
    if (each * members != own.count || measure_segments(context_, *target_, apart, members))
      refuse(level,
             "must have as many coordinates in each member of the batch; with dense levels for batch, it need not");
    own.storage.positions = apart;
  }

  const Context& context_;
  const Entries& entries_;
  const ops::Keys& keys_;
  std::shared_ptr<Structure> target_;
  std::int64_t most_;
  Array places_;
};

}  // namespace

std::optional<Tensor> assemble(const Context& context, const Entries& entries, Structure target,
                               const ConstView& values, bool may_widen, std::int64_t most) {
  try {
    return Assembler(context, entries, target, most).build(values);
  } catch (const StoresTooMuch&) {
    return std::nullopt;
  } catch (const NeedsWiderIndices&) {
    if (!may_widen)
      fail<ValueError>("convert: in {} of shape {}, an index would be past int32's limit of 2^31 - 1",
                       target.format.name(), target.shape);
  }
  target.index_dtype = Dtype::int64;
  return assemble(context, entries, target, values, false, most);
}

}  // namespace gnomon::sparse
