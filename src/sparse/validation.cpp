// What a caller's arrays go through on their way into a tensor.

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "sparse/kernels/check.cuh"
#include "sparse/structure.hpp"

namespace gnomon::sparse {
namespace {

constexpr const char* tensor_name = "sparse tensor";

std::optional<std::int64_t> fault_in(const ops::Findings& findings) {
  return findings.fault == 0 ? std::nullopt : std::optional<std::int64_t>(ops::past_every_place - findings.fault);
}

/// int64 if any array needs it, or the shape does.
Dtype common_index_dtype(const Context& context, const Format& format, const Dims& shape,
                         const std::vector<LevelStorage>& levels) {
  bool is_wide = false;
  bool has_any = false;
  for (const LevelStorage& level : levels) {
    for (const std::optional<Storage>& array : {level.positions, level.coordinates}) {
      if (!array) continue;
      const Spec& spec = array->view().spec();
      require_on(context.device(), tensor_name, "an array of indices", spec);
      if (is_floating(spec.dtype) || spec.dtype == Dtype::boolean)
        fail<TypeError>("{}: the indices of {} are {}; expected integers", tensor_name, format.name(), spec.dtype);
      is_wide = is_wide || size_of(spec.dtype) == 8 || spec.dtype == Dtype::uint32 || spec.size() >= 1LL << 31;
      has_any = true;
    }
  }
  if (!has_any && !shape.empty()) return index_dtype_for(std::ranges::max(shape));
  return is_wide ? Dtype::int64 : Dtype::int32;
}

class Validator {
 public:
  Validator(const Context& context, Structure& structure) : context_(context), structure_(structure) {}

  void add(const LevelStorage& given) {
    at_ = static_cast<int>(structure_.levels.size());
    const Level& level = structure_.format.levels()[at_];
    if (given.coordinates.has_value() != has_coordinates(level))
      refuse(given.coordinates ? "takes no coordinates" : "needs coordinates");
    if (given.positions ? !has_positions(level) : has_positions(level) && at_ > 0)
      refuse(given.positions ? "takes no positions" : "needs positions");
    Structure::Level& own = structure_.levels.emplace_back();
    if (has_positions(level)) {
      own.count = given.coordinates.value().view().size();
      add_positions(given.positions);
    } else {
      own.longest = given.coordinates ? std::max(level.count, 1) : bounds().extent;
      own.count = structure_.count_under(at_, own.longest);
    }
    if (given.coordinates) add_coordinates(*given.coordinates);
  }

  /// Of a level and the singleton levels that go with it.
  [[nodiscard]] bool ascends(int first) const {
    const ops::LevelShape& shape = structure_.kernel_shape.levels[first];
    if (shape.kind == ops::Kind::dense || shape.kind == ops::Kind::delta || structure_.levels[first].longest < 2)
      return true;
    return measured<ops::Findings>(context_, [&](ops::Findings* findings) {
             ops::CountDescents count{
                 {},          0,     shape.kind == ops::Kind::fixed ? ops::Indices{} : structure_.segments(first),
                 shape.count, false, findings};
             for (int level = first; level <= structure_.recipe().chain_end(first); ++level)
               count.coordinates[count.depth++] = structure_.coordinates(level);
             run(context_, structure_.levels[first].count, count);
             count.by_segments = true;
             run(context_, structure_.parents(first), count);
           }).descents == 0;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    fail<ValueError>("{}: in {} of shape {}, level {} ({}) {}", tensor_name, structure_.format.name(), structure_.shape,
                     at_, structure_.recipe().expression_text(at_), reason);
  }

  [[nodiscard]] const ops::LevelArrays& bounds() const { return structure_.arrays.levels[at_]; }

  void add_positions(const std::optional<Storage>& given) {
    Structure::Level& own = structure_.levels.back();
    if (!given) {
      const std::array<std::int64_t, 2> ends{0, own.count};
      const Array made = empty(context_, structure_.index_dtype, {2});
      copy(context_, view(ends), made);
      own.segments = own.storage.positions = made;
      own.longest = own.count;
      return;
    }
    const std::int64_t members = structure_.parents(structure_.recipe().batch_levels);
    const std::int64_t parents = structure_.parents(at_);
    if (given->view().size() != parents + members)
      refuse(text("has {} positions; expected {}", given->view().size(), parents + members));
    if (own.count > 0 && (parents == 0 || own.count % members != 0))
      refuse(text("has {} coordinates, which its {} segments in {} members cannot hold", own.count, parents, members));
    own.segments = own.storage.positions = plain(context_, *given, structure_.index_dtype);
    const ConstView& positions = own.storage.positions->view();
    if (const auto fault = measure_segments(context_, structure_, positions, members)) {
      refuse(text("has {} as position {}; they must rise from 0 to {}, the number of coordinates",
                  read_index(context_, positions, *fault), *fault, own.count / members));
    }
    if (structure_.recipe().batch_levels == 0) return;
    const Array joined = zeros(context_, structure_.index_dtype, {parents + 1});
    if (parents > 0)
      run(context_, positions.size(),
          ops::JoinMembers{indices_of(positions), indices_of(joined), parents / members, own.count / members, false});
    own.segments = joined;
  }

  void require_range(const ConstView& coordinates, std::int64_t lowest, std::int64_t end, const char* noun) const {
    const auto fault = fault_in(measured<ops::Findings>(context_, [&](ops::Findings* findings) {
      run(context_, coordinates.size(), ops::CheckRange{indices_of(coordinates), lowest, end, findings});
    }));
    if (fault) {
      refuse(text("has {} as {} {}; expected {} to {}", read_index(context_, coordinates, *fault), noun, *fault, lowest,
                  end - 1));
    }
  }

  void add_coordinates(const Storage& given) {
    Structure::Level& own = structure_.levels.back();
    const std::vector<Level>& levels = structure_.format.levels();
    const Level& level = levels[at_];
    if (given.view().size() != own.count)
      refuse(text("has {} coordinates; expected {}", given.view().size(), own.count));
    const Dtype dtype = structure_.coordinate_dtype(at_);
    // Narrowing comes after the check, which it would defeat.
    const Storage wide = plain(context_, given, given.view().dtype() == dtype ? dtype : structure_.index_dtype);
    std::int64_t lowest = bounds().lowest;
    std::int64_t end = lowest + bounds().extent;
    if (level.kind == LevelKind::delta) {
      require_range(wide.view(), 0, std::int64_t{1} << level.bits, "delta");
      const Array decoded = empty(context_, Dtype::int64, {own.count});
      run(context_, structure_.parents(at_),
          ops::DecodeDeltas{structure_.segments(at_), indices_of(wide.view()), indices_of(decoded), lowest, end});
      require_range(decoded, lowest, end, "the sum at delta");
    } else {
      // SciPy keeps diagonals that miss the matrix.
      if (at_ + 1 < std::ssize(levels) && levels[at_ + 1].kind == LevelKind::range &&
          structure_.kernel_shape.levels[at_].term.is_diagonal()) {
        lowest = std::min<std::int64_t>(lowest, -(1 << 29));
        end = std::max<std::int64_t>(end, 1 << 29);
      }
      if (level.bits != 0) {
        const std::int64_t first = dtype == Dtype::int8 || dtype == Dtype::int16 ? -(1 << (level.bits - 1)) : 0;
        lowest = std::max(lowest, first);
        end = std::min(end, first + (1 << level.bits));
      }
      require_range(wide.view(), lowest, end, "coordinate");
    }
    own.storage.coordinates = plain(context_, wide, dtype);
  }

  const Context& context_;
  Structure& structure_;
  int at_ = 0;
};

}  // namespace

std::optional<std::int64_t> measure_segments(const Context& context, Structure& structure, const ConstView& positions,
                                             std::int64_t members) {
  Structure::Level& own = structure.levels.back();
  const std::int64_t segments = positions.size() - members;
  if (segments == 0) return std::nullopt;
  const auto findings = measured<ops::Findings>(context, [&](ops::Findings* found) {
    run(context, segments, ops::CheckPositions{indices_of(positions), segments / members, own.count / members, found});
  });
  own.longest = findings.longest;
  return fault_in(findings);
}

std::shared_ptr<const Structure> validated(const Context& context, const Format& format, const Dims& shape,
                                           const std::vector<LevelStorage>& levels) {
  if (levels.size() != format.levels().size())
    fail<ValueError>("{}: there are arrays for {} levels; {} has {}", tensor_name, levels.size(), format.name(),
                     format.levels().size());
  const auto structure =
      std::make_shared<Structure>(format, shape, common_index_dtype(context, format, shape, levels), context.device());
  Validator validator(context, *structure);
  for (const LevelStorage& level : levels) validator.add(level);
  structure->settle();
  for (int level = 0; level < format.recipe().depth(); level = format.recipe().chain_end(level) + 1)
    structure->is_canonical = structure->is_canonical && validator.ascends(level);
  context.synchronize();
  return structure;
}

}  // namespace gnomon::sparse
