#pragma once

// A product in which a team of threads finds one row's elements from the first level down, and writes its sum once.
// `Config` also has each level's role(level); the level `known_at` which the inner index is known; the first loop,
// `shared_loop`, which the lanes share; and how many of its steps to `unroll`.

#include <sparse/kernels/product.cuh>

namespace gnomon::kernels::sparse {

template <class Config>
class Gather {
  using Index = typename Config::Index;
  static constexpr int team_size = Config::lanes * Config::column_lanes;
  static constexpr int rank = Config::shape().rank;
  static constexpr int depth = Config::shape().depth;
  static constexpr bool leads = Config::role(0) == Role::lead;

 public:
  __device__ __forceinline__ explicit Gather(const Product& product) : product_(product), columns_(product) {}

  __device__ __forceinline__ void run() {
    const Long team = columns_.thread() / team_size;
    if (team >= (leads ? product_.arrays.levels[1].parents : product_.members * product_.rows)) return;
    if constexpr (leads) {
      constexpr Shape shape = Config::shape();
      index_[Config::row] = LevelAt<Index>{shape, product_.arrays, 0}.coordinate(team);
    } else if constexpr (rank == 2) {
      index_[Config::row] = team;
    } else {
      Long rest = member_ = team / product_.rows;
      index_[Config::row] = team - member_ * product_.rows;
      GNOMON_UNROLL
      for (int dimension = rank - 3; dimension >= 0; --dimension) {
        index_[dimension] = dimension == 0 ? rest : rest % product_.arrays.extents[dimension];
        rest /= product_.arrays.extents[dimension];
      }
    }
    descend<leads ? 1 : 0>(leads ? team : 0, true);

    GNOMON_UNROLL
    for (int i = 0; i < Config::columns_each; ++i) {
      auto& sum = columns_.sums[i];
      GNOMON_UNROLL
      for (int gap = team_size / 2; gap >= Config::column_lanes; gap /= 2)
        sum = sum + from_later_lane(team_lanes(), sum, gap);
    }
    if (lane() == 0) columns_.write(member_ * product_.c.member + index_[Config::row] * product_.c.row);
  }

 private:
  static __device__ __forceinline__ int lane() { return threadIdx.x % team_size / Config::column_lanes; }
  static __device__ __forceinline__ unsigned team_lanes() {
    return ~0U >> (32 - team_size) << (threadIdx.x % 32 / team_size * team_size);
  }

  template <int Level>
  __device__ __forceinline__ void descend(Index parent, bool counts) {
    if constexpr (Level == depth) {
      columns_.add(parent, member_, index_[Config::inner], counts);
    } else if constexpr (Config::role(Level) == Role::locate) {
      constexpr Shape shape = Config::shape();
      const LevelAt<Index> at{shape, product_.arrays, Level};
      const Index coordinate = shape.levels[Level].term.of([&](int dimension) { return index_[dimension]; });
      descend<Level + 1>(parent * at.children() + coordinate - at.lowest(), counts);
    } else {
      loop<Level>(parent, counts);
    }
  }

  template <int Level>
  __device__ __forceinline__ void loop(Index parent, bool counts) {
    constexpr Shape shape = Config::shape();
    constexpr LevelShape own = shape.levels[Level];
    constexpr bool is_shared = Level == Config::shared_loop;
    constexpr bool is_counted = own.kind == Kind::dense || own.kind == Kind::fixed;
    constexpr int block = own.kind == Kind::fixed                                    ? own.count
                          : own.term.operation == Operation::remainder && is_counted ? own.term.operand
                                                                                     : 1;
    constexpr int lanes = is_shared ? Config::lanes : 1;
    constexpr int unroll = is_shared ? Config::unroll : block <= 8 ? block : 1;
    const LevelAt<Index> at{shape, product_.arrays, Level};
    const Index begin = is_counted ? parent * at.children() : at.position(parent);
    const Index length = is_counted ? at.children() : at.position(parent + 1) - begin;
    Index passed = at.lowest() - 1;
    GNOMON_KEEP_LOOP
    for (Index first = 0; first < length; first += lanes * unroll) {
      Index steps[unroll];
      Index coordinates[unroll];
      GNOMON_UNROLL
      for (int i = 0; i < unroll; ++i) {
        steps[i] = first + i * lanes + (is_shared ? lane() : 0);
        const Index step = steps[i] < length ? steps[i] : length - 1;
        coordinates[i] = own.kind == Kind::dense ? step + at.lowest() : at.coordinate(begin + step);
      }
      if constexpr (own.kind == Kind::delta) {
        GNOMON_UNROLL
        for (int i = 0; i < unroll; ++i)
          coordinates[i] = sum_deltas<lanes>(steps[i] < length ? coordinates[i] + 1 : 0, passed);
      }
      GNOMON_UNROLL
      for (int i = 0; i < unroll; ++i) {
        coordinates_[Level] = coordinates[i];
        const bool is_inside = Level != Config::known_at || find_inner<Level>();
        descend<Level + 1>(begin + (steps[i] < length ? steps[i] : length - 1),
                           counts && steps[i] < length && is_inside);
      }
    }
  }

  /// Returns this lane's coordinate, and moves `passed` on to the last lane's.
  template <int Lanes>
  static __device__ __forceinline__ Index sum_deltas(Index step, Index& passed) {
    GNOMON_UNROLL
    for (int gap = 1; gap < Lanes; gap *= 2) {
      const Index earlier = __shfl_up_sync(team_lanes(), step, gap * Config::column_lanes, team_size);
      step += lane() >= gap ? earlier : 0;
    }
    const Index own = passed + step;
    passed = Lanes == 1 ? own : __shfl_sync(team_lanes(), own, team_size - 1, team_size);
    return own;
  }

  /// Returns false, and takes zero, if the inner index is outside the matrix.
  template <int Level>
  __device__ __forceinline__ bool find_inner() {
    constexpr Shape shape = Config::shape();
    constexpr Source source = Config::inner_source();
    const Index inner = resolved(source, coordinates_, index_);
    const bool is_inside =
        !shape.overhangs || (inner >= 0 && inner < static_cast<Index>(product_.arrays.extents[Config::inner]));
    index_[Config::inner] = is_inside ? inner : 0;
    return is_inside;
  }

  const Product& product_;
  Columns<Config> columns_;
  Long member_ = 0;
  Index index_[rank];
  Index coordinates_[depth];
};

template <class Config>
__device__ __forceinline__ void gather(const Product& product) {
  Gather<Config>(product).run();
}

}  // namespace gnomon::kernels::sparse
