#pragma once

// A real number for the solvers in gnomon/device that is a vector of them, one from each of several matrices.
// For use inside with_simd.

#include <bit>
#include <cmath>
#include <gnomon/device/solver/team.cuh>

#include "core/simd.hpp"

namespace gnomon::linalg::dense {

template <class Part, int Bytes>
struct Lanes {
  using Values = Vector<Part, Bytes>;
  using Words = decltype(Values{} < Values{});
  static constexpr int count = Bytes / sizeof(Part);

  struct Mask {
    Words words;

    friend Mask operator&&(const Mask& a, const Mask& b) { return {a.words & b.words}; }
    friend Mask operator||(const Mask& a, const Mask& b) { return {a.words | b.words}; }
    friend Mask operator!(const Mask& a) { return {~a.words}; }
    friend bool any_of(const Mask& mask) {
      std::uint64_t any = 0;
      for (int i = 0; i < Bytes / 8; ++i) any |= reinterpret_cast<Vector<std::uint64_t, Bytes>>(mask.words)[i];
      return any != 0;
    }
    friend bool may_hold(const Mask& mask) { return any_of(mask); }
  };

  Values values;

  Lanes() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit Lanes(Number number) : values(static_cast<Part>(number) - Values{}) {}
  Lanes(const Values& of) : values(of) {}  // NOLINT(google-explicit-constructor)

  // g++ would copy the struct in halves, and then stall on loading it whole.
  Lanes(const Lanes& other) : values(other.values) {}
  Lanes& operator=(const Lanes& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    values = other.values;
    return *this;
  }

  friend Lanes operator-(const Lanes& a) { return -a.values; }
  friend Lanes operator+(const Lanes& a, const Lanes& b) { return a.values + b.values; }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return a.values - b.values; }
  friend Lanes operator*(const Lanes& a, const Lanes& b) { return a.values * b.values; }
  friend Mask operator<(const Lanes& a, const Lanes& b) { return {a.values < b.values}; }
  friend Mask operator>(const Lanes& a, const Lanes& b) { return {a.values > b.values}; }
  friend Mask operator<=(const Lanes& a, const Lanes& b) { return {a.values <= b.values}; }
  friend Mask operator==(const Lanes& a, const Lanes& b) { return {a.values == b.values}; }
  friend Mask operator!=(const Lanes& a, const Lanes& b) { return {a.values != b.values}; }

  friend Lanes choose(const Mask& mask, const Lanes& a, const Lanes& b) { return mask.words < 0 ? a.values : b.values; }
  friend device::Complex<Lanes> choose(const Mask& mask, const device::Complex<Lanes>& a,
                                       const device::Complex<Lanes>& b) {
    return {choose(mask, a.re, b.re), choose(mask, a.im, b.im)};
  }

  friend Lanes absolute(const Lanes& a) { return reinterpret_cast<Values>(a.bits() & ~Lanes(-0.0).bits()); }
  friend Lanes exponent_part(const Lanes& a) { return reinterpret_cast<Values>(a.bits() & Lanes(INFINITY).bits()); }
  friend Lanes one_over(const Lanes& a) { return 1 / a.values; }
  friend Lanes inverse_root(Lanes a) {
    for (int lane = 0; lane < count; ++lane) a.values[lane] = std::sqrt(a.values[lane]);
    return one_over(a);
  }
  friend Lanes logarithm(Lanes a) {
    for (int lane = 0; lane < count; ++lane) a.values[lane] = std::log(a.values[lane]);
    return a;
  }

  friend Lanes exponential(Lanes a) {
    for (int lane = 0; lane < count; ++lane) a.values[lane] = std::exp(a.values[lane]);
    return a;
  }

  [[nodiscard]] Words bits() const { return reinterpret_cast<Words>(values); }
};

/// The loops of one instantiation then serve every order.
struct LaneTeam : device::ThreadTeam {
  static constexpr bool sizes_at_run_time = true;
};

}  // namespace gnomon::linalg::dense

template <class Of, int Bytes>
struct gnomon::device::detail::Number<gnomon::linalg::dense::Lanes<Of, Bytes>> {
  using Real = linalg::dense::Lanes<Of, Bytes>;
  using Part = Of;
  /// Floating-point numbers hold small integers exactly, and share their masks.
  using Index = Real;
};
