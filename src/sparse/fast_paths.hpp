#pragma once

// Conversions among COO, CSR and CSC that keep their types, and products of two CSR matrices by cuSPARSE.

#include "sparse/structure.hpp"

namespace gnomon::sparse {

/// Makes one of a result's arrays, of that many elements.
using MakeArray = std::function<Storage(Dtype, std::int64_t)>;

/// `convert`. A GPU's fast path takes its result's arrays from `make`.
Tensor convert_into(const Context& context, const Tensor& source, const Format& format, const ConvertOptions& options,
                    const MakeArray& make);

/// These two take those formats alone, and may decline. The CPU's leaves any repeats apart.
std::optional<Tensor> reordered_on_cpu(const Context& context, const Tensor& source, const Format& format);
std::optional<Tensor> reordered_on_gpu(const Context& context, const Tensor& source, const Format& format,
                                       const MakeArray& make);

/// A matrix's segments, which are canonical, with contiguous values.
struct Segments {
  ConstView positions;
  ConstView minors;
  ConstView values;
};

/// True if cuSPARSE is there, and its routines below take such a matrix.
bool suits_cusparse(const Tensor& matrix);
/// Writes the segments of the transpose to `to`.
void cusparse_transpose(const Context& context, const Segments& from, const Segments& to);
/// Of CSR with one dtype. Nothing if it runs out of resources.
std::optional<Tensor> cusparse_product(const Context& context, const Tensor& a, const Tensor& b);

}  // namespace gnomon::sparse
