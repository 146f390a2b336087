#pragma once

// The functions of cuSOLVERMp that we use. A test compares them with its header.

#include <gnomon/memory.hpp>

#include "core/loader.hpp"

namespace gnomon::distributed::mp {

/// A handle, a grid, a descriptor, a communicator or memory.
using Address = void*;
using Long = std::int64_t;

// The values of CUDA's enumerations.
enum DataType : std::uint8_t { real32 = 0, real64 = 1, complex32 = 4, complex64 = 5 };
enum Operation : std::uint8_t { plain, transpose, conjugate_transpose };
enum Mapping : std::uint8_t { by_columns, by_rows };
inline constexpr int lower = 0;
inline constexpr int left = 0;
inline constexpr int first_pencil = 1;

/// Each routine takes a handle, its own arguments, the dtype, workspace on the device and on the host, and a status.
template <class... Own>
using Routine = int(Address, Own..., int, Address, std::size_t, Address, std::size_t, int*);
template <class... Own>
using Query = int(Address, Own..., int, std::size_t*, std::size_t*);

// A matrix is its memory, the row and the column to begin at, and its descriptor.
#define GNOMON_MP_MATRIX Address, Long, Long, Address
#define GNOMON_MP_ROUTINES(each)                                                        \
  each(Getrf, Long, Long, GNOMON_MP_MATRIX, Address);                                   \
  each(Getrs, int, Long, Long, GNOMON_MP_MATRIX, Address, GNOMON_MP_MATRIX);            \
  each(Potrf, int, Long, GNOMON_MP_MATRIX);                                             \
  each(Potrs, int, Long, Long, GNOMON_MP_MATRIX, GNOMON_MP_MATRIX);                     \
  each(Ormqr, int, int, Long, Long, Long, GNOMON_MP_MATRIX, Address, GNOMON_MP_MATRIX); \
  each(Orgqr, Long, Long, Long, GNOMON_MP_MATRIX, Address);                             \
  each(Syevd, char*, int, Long, GNOMON_MP_MATRIX, Address, GNOMON_MP_MATRIX)
#define GNOMON_MP_OTHERS(each)                                                                           \
  each(Create, int(Address*, int, Stream));                                                              \
  each(Destroy, int(Address));                                                                           \
  each(GetVersion, int(Address, int*));                                                                  \
  each(CreateDeviceGrid, int(Address, Address*, Address, int, int, int));                                \
  each(DestroyGrid, int(Address));                                                                       \
  each(CreateMatrixDesc, int(Address*, Address, int, Long, Long, Long, Long, unsigned, unsigned, Long)); \
  each(DestroyMatrixDesc, int(Address));                                                                 \
  each(Geqrf, Routine<Long, Long, GNOMON_MP_MATRIX, Address>);                                           \
  each(Geqrf_bufferSize, Query<Long, Long, GNOMON_MP_MATRIX>);                                           \
  each(Sygst, Routine<int, int, Long, GNOMON_MP_MATRIX, GNOMON_MP_MATRIX>);                              \
  each(Sygst_bufferSize, Query<int, int, Long, Long, Long, Address, Long, Long, Address>)

struct Interface {
  Library library;
#define GNOMON_MP(name, ...) std::add_pointer_t<__VA_ARGS__> name = library.get<__VA_ARGS__>("cusolverMp" #name)
#define GNOMON_MP_PAIR(name, ...)        \
  GNOMON_MP(name, Routine<__VA_ARGS__>); \
  GNOMON_MP(name##_bufferSize, Query<__VA_ARGS__>)
  GNOMON_MP_OTHERS(GNOMON_MP);
  GNOMON_MP_ROUTINES(GNOMON_MP_PAIR);
#undef GNOMON_MP_PAIR
#undef GNOMON_MP
};

}  // namespace gnomon::distributed::mp
