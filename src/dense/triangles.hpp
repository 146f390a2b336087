#pragma once

// The steps that return triangular factors as matrices of their own, and the determinant.

#include "dense/factors.hpp"

namespace gnomon::linalg::dense {

void add_cholesky(Work& work, const Input& a, const Region& l);

/// `results` are as LuFactors lists them.
void add_lu(Work& work, const Input& a, const LuOptions& options, std::span<const Region> results);

void add_ldl(Work& work, const Input& a, const Region& l, const Region& d, const Region& order);

void add_qr(Work& work, const Input& a, const std::optional<Region>& q, const std::optional<Region>& r);

/// From `stored` if there is one. Without `logarithm`, `sign` gets the determinant.
void add_determinant(Work& work, Method method, const Input& a, const std::optional<Factors>& stored,
                     const Region& sign, const std::optional<Region>& logarithm);

}  // namespace gnomon::linalg::dense
