#pragma once

// Values whose type is known at run time.

#include <sparse/kernels/basics.cuh>

namespace gnomon::kernels::sparse {

enum class Number : int { truth, integer, float4, float8_e4m3, float8_e5m2, float16, bfloat16, float32, float64 };

/// Contiguous, and aligned to the size of an element.
struct Values {
  void* data;
  Number number;
  /// Of a real number, and how many of those an element has.
  int bytes;
  int parts;

  [[nodiscard]] GNOMON_INLINE bool is_zero(Long i) const {
    const bool has_sign = number > Number::integer;
    const Word magnitude = number == Number::float4 ? 7 : ~Word{0} >> (64 - 8 * bytes + (has_sign ? 1 : 0));
    return ((bits(i * parts) | bits(i * parts + parts - 1)) & magnitude) == 0;
  }

  /// For floating types.
  [[nodiscard]] GNOMON_INLINE Complex<double> get(Long i) const {
    return {decoded(bits(i * parts)), parts == 2 ? decoded(bits(2 * i + 1)) : 0};
  }
  GNOMON_INLINE void set(Long i, const Complex<double>& value) const {
    set_bits(i * parts, encoded(value.re));
    if (parts == 2) set_bits(2 * i + 1, encoded(value.im));
  }

  GNOMON_INLINE void copy(Long i, const Values& from, Long j) const {
    for (int part = 0; part < parts; ++part) set_bits(i * parts + part, from.bits(j * parts + part));
  }

  /// Element i becomes the sum of those of `from` at `place(0)` to `place(count - 1)`, rounded once.
  template <class Place>
  GNOMON_INLINE void sum(Long i, const Values& from, Long count, const Place& place) const {
    for (int part = 0; part < parts; ++part) {
      Word whole = 0;
      double real = 0;
      for (Long term = 0; term < count; ++term) {
        const Word word = from.bits(place(term) * parts + part);
        whole = number == Number::truth ? whole | word : whole + word;
        real += decoded(word);
      }
      set_bits(i * parts + part, number > Number::integer ? encoded(real) : whole);
    }
  }

 private:
  [[nodiscard]] GNOMON_INLINE Word bits(Long i) const {
    if (bytes == 8) return static_cast<const Word*>(data)[i];
    if (bytes == 4) return static_cast<const unsigned*>(data)[i];
    return bytes == 2 ? static_cast<const unsigned short*>(data)[i] : static_cast<const unsigned char*>(data)[i];
  }

  GNOMON_INLINE void set_bits(Long i, Word word) const {
    const Width width = bytes == 8 ? Width::int64 : bytes == 4 ? Width::int32 : bytes == 2 ? Width::int16 : Width::int8;
    Indices{data, width}.set(i, static_cast<Long>(word));
  }

  template <class Visit>
  [[nodiscard]] GNOMON_INLINE auto with_narrow_type(const Visit& visit) const {
    if (number == Number::float16) return visit(device::Half{});
    if (number == Number::bfloat16) return visit(device::BFloat16{});
    if (number == Number::float8_e4m3) return visit(device::Float8E4M3{});
    return number == Number::float8_e5m2 ? visit(device::Float8E5M2{}) : visit(device::Float4E2M1{});
  }

  [[nodiscard]] GNOMON_INLINE double decoded(Word word) const {
    if (number == Number::float64) return bits_as<double>(word);
    if (number == Number::float32) return bits_as<float>(static_cast<unsigned>(word));
    if (number <= Number::integer) return 0;
    return with_narrow_type([&](auto narrow) {
      narrow.bits = static_cast<decltype(narrow.bits)>(word);
      return static_cast<double>(narrow);
    });
  }

  [[nodiscard]] GNOMON_INLINE Word encoded(double real) const {
    if (number == Number::float64) return bits_as<Word>(real);
    if (number == Number::float32) return bits_as<unsigned>(static_cast<float>(real));
    return with_narrow_type([&](auto narrow) { return Word{decltype(narrow)(real).bits}; });
  }
};

}  // namespace gnomon::kernels::sparse
