#pragma once

// The checks and the steps of 2:4 matrices. In the steps the groups lie along rows, and elements are aligned.

#include <gnomon/linalg/two_four.hpp>

#include "matmul/work.hpp"

namespace gnomon::linalg {

/// Throws unless `matrices` have a dtype for 2:4, and whole groups along `axis`. Returns is_along_rows.
bool require_groups(const char* function, const char* name, const Spec& matrices, int axis);

/// How a matrix would be held on its device.
Compression compression_for(const Spec& matrix, bool along_rows, bool portable);
std::size_t storage_bytes(Device device, const Compression& compression);

/// Throws ValueError unless the array can hold a matrix that was compressed as the structure says, on its device.
void require_storage(const char* function, const char* name, const StructuredSpec& compressed);

/// Of the matrix, with its lines contiguous.
Spec dense_spec(const StructuredSpec& compressed);

void add_pruning(ScheduleBuilder& builder, const Region& source, const Region& destination, Pruning pruning);
/// Writes one byte, which is zero if the matrices are 2:4.
void add_search_for_dense_groups(ScheduleBuilder& builder, const Region& matrices, const Region& found);
void add_compression(ScheduleBuilder& builder, const Region& matrix, const Compression& compression, Place storage);
/// Of Gnomon's own layout, into a temporary.
Region add_portable_expansion(ScheduleBuilder& builder, const Compression& compression, Place storage);

}  // namespace gnomon::linalg
