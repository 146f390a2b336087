#pragma once

// The routines of LAPACK that Gnomon uses, by their Fortran interface with 32-bit integers.

#include <gnomon/dtype.hpp>

#include "core/loader.hpp"

namespace gnomon::linalg::dense::lapack {

/// Throws LibraryError if there is none.
const Library& library();

/// The address of a routine for one of the four dtypes.
void* find(Dtype dtype, const char* name);

/// A routine that takes `Count` arguments, `Letters` of them characters, and then, unless it is of BLAS, its info.
template <int Count, int Letters, bool HasInfo = true>
class Routine {
 public:
  Routine(Dtype dtype, const char* name) : address_(find(dtype, name)) {}

  /// Takes numbers by value, and returns the info.
  template <class... Arguments>
  int operator()(Arguments... arguments) const {
    static_assert(sizeof...(Arguments) == Count && (int{std::is_same_v<Arguments, char>} + ...) == Letters);
    int info = 0;
    if constexpr (HasInfo) {
      call(std::make_index_sequence<Letters>{}, passed(arguments)..., passed(info));
    } else {
      call(std::make_index_sequence<Letters>{}, passed(arguments)...);
    }
    return info;
  }

 private:
  template <class T>
  static const void* passed(T& argument) {
    static_assert(std::is_pointer_v<T> || std::is_same_v<T, int> || std::is_same_v<T, char>);
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  }

  /// Fortran takes the length of each string after the arguments.
  template <std::size_t... Letter, class... Pointers>
  void call(std::index_sequence<Letter...> /*letters*/, Pointers... pointers) const {
    reinterpret_cast<void (*)(Pointers..., decltype(Letter)...)>(address_)(
        pointers..., (static_cast<void>(Letter), std::size_t{1})...);
  }

  void* address_;
};

using Trsm = Routine<11, 4, false>;
using Trsv = Routine<8, 3, false>;
using Getrf = Routine<5, 0>;
using Potrf = Routine<4, 1>;
using Sytrf = Routine<7, 1>;
using Geqrf = Routine<7, 0>;
using Orgqr = Routine<8, 0>;
using Ormqr = Routine<12, 2>;
using Syevd = Routine<10, 2>;
using Heevd = Routine<12, 2>;
using Syevr = Routine<20, 3>;
using Heevr = Routine<22, 3>;
using Geev = Routine<13, 2>;
using RealGesdd = Routine<13, 1>;
using ComplexGesdd = Routine<14, 1>;

}  // namespace gnomon::linalg::dense::lapack
