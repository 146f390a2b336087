#pragma once

// The part of cuDSS that Gnomon uses. It is no part of the CUDA toolkit, so its header may be absent. The numbers are
// those of 0.8 and 1.0, and Interface translates them for 0.7.

#include <array>
#include <gnomon/memory.hpp>

#include "core/loader.hpp"

namespace gnomon::sparse::direct::cudss {

struct Handle;
struct Config;
struct Data;
struct Descriptor;

enum Status : std::uint8_t { success, not_initialized, alloc_failed, invalid_value, not_supported, execution_failed };
enum Phase : std::uint16_t { analysis = 3, factorization = 4, solution = 1008 };

enum class Setting : std::uint8_t {
  reordering = 0,
  matching = 3,
  solve_mode = 4,
  pivoting = 7,
  pivot_threshold = 8,
  pivot_epsilon = 9,
  max_entries = 10,
  hybrid_memory = 11,
  hybrid_device_bytes = 12,
  registers_memory = 13,
  threads = 14,
  hybrid_execution = 15,
  pivot_epsilon_method = 16,
  tree_levels = 17,
  superpanels = 20,
  deterministic = 24,
};

enum class Field : std::uint8_t {
  info = 0,
  entries = 1,
  perturbed_pivots = 2,
  inertia = 3,
  row_order = 4,
  column_order = 5,
  pivot_rows = 6,
  pivot_columns = 7,
  diagonal = 8,
  given_permutation = 9,
  memory = 13,
  matching = 14,
  row_scales = 15,
  column_scales = 16,
  superpanels = 17,
  given_tree = 21,
  interrupt = 23,
};

/// In 0.7 matching has a switch of its own here, and later settings come one further on.
inline constexpr int old_matching_switch = 3;
constexpr int number_of(Setting setting, bool is_old) {
  return static_cast<int>(setting) + (is_old && setting >= Setting::matching ? 1 : 0);
}
constexpr int number_of(Field field, bool is_old) {
  return static_cast<int>(field) - (is_old && field >= Field::memory ? 1 : 0);
}

inline constexpr int int32_type = 10;
constexpr int type_of(Dtype dtype) {
  return (is_complex(dtype) ? 4 : 0) + (real_dtype(dtype) == Dtype::float64 ? 1 : 0);
}

struct MemoryHandler {
  void* owner;
  int (*allocate)(void* owner, void** memory, std::size_t bytes, Stream stream);
  int (*free)(void* owner, void* memory, std::size_t bytes, Stream stream);
  std::array<char, 64> name;
};

/// Enumerations are ints.
struct Interface {
  template <class Function>
  [[nodiscard]] Function* bound(const std::string& name) const {
    return library.get<Function>("cudss" + name);
  }
  using SetConfig = int(Config*, int, const void*, std::size_t);
  using SetData = int(Handle*, Data*, int, const void*, std::size_t);
  using GetData = int(Handle*, Data*, int, void*, std::size_t, std::size_t*);
  using Execute = int(Handle*, int phase, Config*, Data*, Descriptor* a, Descriptor* x, Descriptor* b);
  using MakeDense = int(Descriptor**, std::int64_t rows, std::int64_t columns, std::int64_t leading, const void*,
                        int type, int layout);
  /// `Types` are those of the starts, but for 0.7, and of the columns.
  template <class... Types>
  using MakeRows = int(Descriptor**, std::int64_t rows, std::int64_t columns, std::int64_t entries, const void* starts,
                       const void* ends, const void* indices, const void* values, Types..., int type, int kind,
                       int view, int base);

  Library library;
  bool is_old = library.version().starts_with("0.7");
  bool is_one = library.version().starts_with("1.");
  int (*make_handle)(Handle**) = bound<int(Handle**)>("Create");
  int (*free_handle)(Handle*) = bound<int(Handle*)>("Destroy");
  int (*make_config)(Config**) = bound<int(Config**)>("ConfigCreate");
  int (*free_config)(Config*) = bound<int(Config*)>("ConfigDestroy");
  int (*make_data)(Handle*, Data**) = bound<int(Handle*, Data**)>("DataCreate");
  int (*free_data)(Handle*, Data*) = bound<int(Handle*, Data*)>("DataDestroy");
  int (*set_stream)(Handle*, Stream) = bound<int(Handle*, Stream)>("SetStream");
  int (*set_threading)(Handle*, const char*) = bound<int(Handle*, const char*)>("SetThreadingLayer");
  int (*set_memory)(Handle*, const MemoryHandler*) = bound<int(Handle*, const MemoryHandler*)>("SetDeviceMemHandler");
  SetConfig* set_config = bound<SetConfig>("ConfigSet");
  SetData* set_data = bound<SetData>("DataSet");
  GetData* get_data = bound<GetData>("DataGet");
  Execute* execute = bound<Execute>("Execute");
  MakeDense* make_dense = bound<MakeDense>("MatrixCreateDn");
  MakeRows<int, int>* make_rows = bound<MakeRows<int, int>>("MatrixCreateCsr");
  MakeRows<int>* make_old_rows = bound<MakeRows<int>>("MatrixCreateCsr");
  int (*free_descriptor)(Descriptor*) = bound<int(Descriptor*)>("MatrixDestroy");
  /// It stays open here: cuDSS would close it, and OpenMP's threads with it.
  std::optional<Library> threading =
      library.sibling(is_one ? "libcudss_mtlayer_gomp.so.1" : "libcudss_mtlayer_gomp.so.0");
};

/// Throws LibraryError if it is missing.
const Interface& interface();

}  // namespace gnomon::sparse::direct::cudss
