#pragma once

// The few functions of CBLAS that Gnomon uses, with 32-bit integers.

#include "core/loader.hpp"

namespace gnomon::linalg::cblas {

inline constexpr int column_major = 102;
inline constexpr int as_stored = 111;
inline constexpr int transpose = 112;
inline constexpr int conjugate_transpose = 113;

/// A real routine takes alpha and beta by value, and a complex one by address.
template <class Element, class Scalar>
using Gemm = void(int order, int a_form, int b_form, int m, int n, int k, Scalar alpha, const Element* a, int a_leading,
                  const Element* b, int b_leading, Scalar beta, Element* c, int c_leading);

struct Interface {
  Library library;
  Gemm<float, float>* sgemm = library.get<Gemm<float, float>>("cblas_sgemm");
  Gemm<double, double>* dgemm = library.get<Gemm<double, double>>("cblas_dgemm");
  Gemm<void, const void*>* cgemm = library.get<Gemm<void, const void*>>("cblas_cgemm");
  Gemm<void, const void*>* zgemm = library.get<Gemm<void, const void*>>("cblas_zgemm");
};

/// Throws LibraryError if there is none.
const Interface& interface();

}  // namespace gnomon::linalg::cblas
