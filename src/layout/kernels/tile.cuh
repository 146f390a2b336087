#pragma once

// A block reads a box of the array in the source's order and writes it in the destination's, through shared memory.

#include <layout/kernels/elementwise.cuh>

namespace gnomon::kernels {

inline constexpr int max_tile_rank = 6;

/// The box's axes are numbered in the source's order, innermost first.
struct TileShape {
  int rank;
  int extents[max_tile_rank];
  int write_order[max_tile_rank];  ///< The axes in the destination's order, innermost first.
  int ragged[2];                   ///< The axes, or -1, along which the last tile overhangs the array.
  int read_width;                  ///< Elements in each access.
  int write_width;
  int padded_run;  ///< Shared memory skips an element after each run of this many, unless it is zero.
  int threads;

  [[nodiscard]] GNOMON_HOST_DEVICE constexpr int pitch(int axis) const {
    int product = 1;
    for (int inner = 0; inner < axis; ++inner) product *= extents[inner];
    return product;
  }
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr int volume() const { return pitch(rank); }
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr int padded(int index) const {
    return padded_run == 0 ? index : index + index / padded_run;
  }
};

struct TileStrides {
  long long of[2][max_tile_rank];  ///< The destination's, then the source's.
  long long ragged_extents[2];     ///< The array's.
};

#if defined(__CUDACC__)
template <class Offset>
struct TilePoint {
  Offset offset = 0;
  int shared_index = 0;
  bool inside = true;
};

/// Where element `index` of the tile is, counting in the order of one side: 0 the destination, 1 the source.
template <class Config, int Side, int Step = 0, class Offset>
__device__ __forceinline__ void locate_in_tile(unsigned index, const TileStrides& strides, const int* limits,
                                               TilePoint<Offset>& point) {
  constexpr TileShape shape = Config::shape();
  if constexpr (Step < shape.rank) {
    constexpr int axis = Side == 0 ? shape.write_order[Step] : Step;
    constexpr unsigned extent = shape.extents[axis];
    constexpr int pitch = shape.padded(shape.pitch(axis));
    const int position = static_cast<int>(Step + 1 < shape.rank ? index % extent : index);
    point.offset += position * static_cast<Offset>(strides.of[Side][axis]);
    point.shared_index += position * pitch;
    if constexpr (axis == shape.ragged[0]) point.inside &= position < limits[0];
    if constexpr (axis == shape.ragged[1]) point.inside &= position < limits[1];
    locate_in_tile<Config, Side, Step + 1>(index / extent, strides, limits, point);
  }
}

/// `tiles` gives a tile's offset in the destination and the source, and its positions along the ragged axes.
template <class Config, class Tiles>
__device__ __forceinline__ void copy_tile(const Tiles& tiles, const TileStrides& strides,
                                          const ElementArguments& arguments) {
  using Copy = typename Config::Copy;
  using From = typename Copy::Source;
  using To = typename Copy::Destination;
  using Point = TilePoint<typename Config::Offset>;
  constexpr TileShape shape = Config::shape();
  constexpr int volume = shape.volume();
  constexpr int read_width = shape.read_width;
  constexpr int write_width = shape.write_width;
  constexpr int threads = shape.threads;
  constexpr int reads = device::detail::divide_up(volume, read_width * threads);
  constexpr int writes = device::detail::divide_up(volume, write_width * threads);
  constexpr int write_pitch = shape.padded(shape.pitch(shape.write_order[0]));
  constexpr int shared_size = shape.padded(volume);
  __shared__ From shared[shared_size];

  const auto corner = tiles.locate(blockIdx.x);
  const int limits[2] = {static_cast<int>(min(strides.ragged_extents[0] - corner.of[2], 1LL << 30)),
                         static_cast<int>(min(strides.ragged_extents[1] - corner.of[3], 1LL << 30))};
  const From* source = static_cast<const From*>(arguments.source) + corner.of[1];
  To* destination = static_cast<To*>(arguments.destination) + corner.of[0];

  Pack<From, read_width> values[reads];
  Point points[reads];
  GNOMON_UNROLL
  for (int i = 0; i < reads; ++i) {
    const unsigned index = (threadIdx.x + i * threads) * read_width;
    points[i].inside = (i + 1) * threads * read_width <= volume || index < volume;
    locate_in_tile<Config, 1>(index, strides, limits, points[i]);
    if (points[i].inside) values[i] = *reinterpret_cast<const Pack<From, read_width>*>(source + points[i].offset);
  }
  GNOMON_UNROLL
  for (int i = 0; i < reads; ++i) {
    if (!points[i].inside) continue;
    GNOMON_UNROLL
    for (int item = 0; item < read_width; ++item) shared[points[i].shared_index + item] = values[i].items[item];
  }
  __syncthreads();
  GNOMON_UNROLL
  for (int i = 0; i < writes; ++i) {
    const unsigned index = (threadIdx.x + i * threads) * write_width;
    Point point;
    point.inside = (i + 1) * threads * write_width <= volume || index < volume;
    locate_in_tile<Config, 0>(index, strides, limits, point);
    if (!point.inside) continue;
    Pack<To, write_width> value;
    GNOMON_UNROLL
    for (int item = 0; item < write_width; ++item) {
      value.items[item] = Copy::converted(shared[point.shared_index + item * write_pitch], arguments.scale);
    }
    *reinterpret_cast<Pack<To, write_width>*>(destination + point.offset) = value;
  }
}
#endif

}  // namespace gnomon::kernels
