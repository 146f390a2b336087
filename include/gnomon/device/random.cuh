#pragma once

// cuRAND's generators, for one thread each, with types in the place of its many names. See docs/device-random.md.
// A host compiler takes this header too, given the toolkit's include folders.

#include <curand_kernel.h>

#include <gnomon/device/stop.cuh>

#if defined(__CUDACC__)
#define GNOMON_RANDOM __device__ __forceinline__
#else
#define GNOMON_RANDOM inline
#endif

namespace gnomon::device {

/// What every generator draws. A draw of 2 or 4 is one of CUDA's vectors, such as float4.
/// It holds cuRAND's state and nothing else, so arrays of either can be read as the other.
template <class State>
class RandomGenerator {
  static constexpr bool is_philox = detail::is_same<State, curandStatePhilox4_32_10_t>;
  static constexpr bool draws_pairs =
      is_philox || detail::is_same<State, curandStateXORWOW_t> || detail::is_same<State, curandStateMRG32k3a_t>;
#if defined(__CUDACC__)
  static constexpr bool has_normals = true;
#else
  // On the host, cuRAND's inverse of the normal law, which Sobol's points go through, is always 0.
  static constexpr bool has_normals = draws_pairs;
#endif

 public:
  /// 32 bits, or 64 from a Sobol generator of 64.
  template <int Count = 1>
  GNOMON_RANDOM auto bits() {
    static_assert(Count == 1 || (Count == 4 && is_philox), "bits come one at a time, or 4 from Philox");
    if constexpr (Count == 4) {
      return curand4(&state);
    } else {
      return curand(&state);
    }
  }

  /// Above 0, and at most 1.
  template <class T = float, int Count = 1>
  GNOMON_RANDOM auto uniform() {
    constexpr bool wide = is_double<T>();
    static_assert(Count == 1 || (is_philox && Count * sizeof(T) == 16),
                  "uniform numbers come one at a time, or from Philox as 4 floats or 2 doubles");
    if constexpr (Count == 4) {
      return curand_uniform4(&state);
    } else if constexpr (Count == 2) {
      return curand_uniform2_double(&state);
    } else if constexpr (wide) {
      return curand_uniform_double(&state);
    } else {
      return curand_uniform(&state);
    }
  }

  /// Of mean 0 and standard deviation 1.
  template <class T = float, int Count = 1>
  GNOMON_RANDOM auto normal() {
    static_assert(has_normals, "on the host, a Sobol generator draws only bits and uniform numbers");
    static_assert(Count == 1 || (Count == 2 && draws_pairs) || (Count == 4 && is_philox && !is_double<T>()),
                  "normal numbers come one at a time, 2 from a pseudorandom generator, or 4 floats from Philox");
    if constexpr (Count == 4) {
      return curand_normal4(&state);
    } else if constexpr (Count == 2 && is_double<T>()) {
      return curand_normal2_double(&state);
    } else if constexpr (Count == 2) {
      return curand_normal2(&state);
    } else if constexpr (is_double<T>()) {
      return curand_normal_double(&state);
    } else {
      return curand_normal(&state);
    }
  }

  /// The exponential of a normal number of this mean and standard deviation.
  template <class T = float, int Count = 1>
  GNOMON_RANDOM auto log_normal(detail::Choose<true, T, T> mean, detail::Choose<true, T, T> stddev) {
    // curand_log_normal would give every second call a number made with the parameters of the call before.
    auto drawn = normal<T, Count>();
    const auto raise = [&](T& value) { value = exp(mean + stddev * value); };
    if constexpr (Count == 1) {
      raise(drawn);
    } else {
      raise(drawn.x);
      raise(drawn.y);
    }
    if constexpr (Count == 4) {
      raise(drawn.z);
      raise(drawn.w);
    }
    return drawn;
  }

  /// A mean that is not from 0 to 4e9, for which cuRAND might overflow or never return, stops the kernel with an error.
  template <int Count = 1>
  GNOMON_RANDOM auto poisson(double mean) {
    static_assert(has_normals, "on the host, a Sobol generator draws only bits and uniform numbers");
    static_assert(Count == 1 || (Count == 4 && is_philox), "Poisson counts come one at a time, or 4 from Philox");
    detail::stop_unless(mean >= 0 && mean <= 4e9, "a Poisson mean is from 0 to 4e9");
    if constexpr (Count == 4) {
      return curand_poisson4(&state, mean);
    } else {
      return curand_poisson(&state, mean);
    }
  }

  /// For cuRAND's own functions.
  State state;

 private:
  template <class T>
  GNOMON_HOST_DEVICE static constexpr bool is_double() {
    static_assert(detail::is_same<T, float> || detail::is_same<T, double>, "random numbers are float or double");
    return detail::is_same<T, double>;
  }
};

template <class State>
class PseudoRandom : public RandomGenerator<State> {
  static constexpr bool is_mrg = detail::is_same<State, curandStateMRG32k3a_t>;

 public:
  /// Uninitialised, as in an array.
  PseudoRandom() = default;
  /// Give the threads one seed and a subsequence each. `offset` counts calls of bits().
  GNOMON_RANDOM PseudoRandom(unsigned long long seed, unsigned long long subsequence, unsigned long long offset = 0) {
    curand_init(seed, is_mrg ? 0 : subsequence, offset, &this->state);
    if constexpr (is_mrg) {
      // A few seeds leave a recurrence at zero for ever.
      const auto moves = [](const auto& words) { return (words[0] | words[1] | words[2]) != 0; };
      detail::stop_unless(moves(this->state.s1) && moves(this->state.s2), "this seed leaves MRG32k3a at zero");
      skip_subsequences(subsequence);
    }
  }

  /// As `count` calls of bits() would.
  GNOMON_RANDOM void skip(unsigned long long count) { skipahead(count, &this->state); }

  /// To the same offset of a later subsequence.
  GNOMON_RANDOM void skip_subsequences(unsigned long long count) {
    if constexpr (is_mrg) {
      // cuRAND's table of subsequences ends at 2^51, which make one sequence. Past it, the state would become zero.
      skipahead_subsequence(count % (1ULL << 51), &this->state);
      if (count >> 51 != 0) skipahead_sequence(count >> 51, &this->state);
    } else {
      skipahead_sequence(count, &this->state);
    }
  }
};

/// One dimension of Sobol's sequence. Its directions and constant come from gnomon::random::sobol_tables.
template <class State, class Word, bool Scrambled>
class QuasiRandom : public RandomGenerator<State> {
 public:
  /// The words that each dimension has in the table of directions.
  static constexpr int directions_size = 8 * sizeof(Word);

  QuasiRandom() = default;
  /// `offset` is the index of the first point.
  template <class Given>
  GNOMON_RANDOM QuasiRandom(const Given* directions, Word offset) {
    static_assert(!Scrambled, "a scrambled generator takes directions, a constant and an offset");
    curand_init(words(directions), offset, &this->state);
  }
  template <class Given>
  GNOMON_RANDOM QuasiRandom(const Given* directions, Word constant, Word offset) {
    static_assert(Scrambled, "a generator that is not scrambled takes directions and an offset");
    curand_init(words(directions), constant, offset, &this->state);
  }

  GNOMON_RANDOM void skip(Word count) { skipahead(count, &this->state); }

 private:
  /// std::uint64_t is not cuRAND's type of 64 bits everywhere. It only reads them.
  template <class Given>
  static GNOMON_RANDOM Word* words(const Given* directions) {
    static_assert(sizeof(Given) == sizeof(Word), "the directions must have as many bits as the generator");
    return reinterpret_cast<Word*>(const_cast<Given*>(directions));
  }
};

using Xorwow = PseudoRandom<curandStateXORWOW_t>;
using Mrg32k3a = PseudoRandom<curandStateMRG32k3a_t>;
using Philox = PseudoRandom<curandStatePhilox4_32_10_t>;
using Sobol32 = QuasiRandom<curandStateSobol32_t, unsigned, false>;
using Sobol64 = QuasiRandom<curandStateSobol64_t, unsigned long long, false>;
using ScrambledSobol32 = QuasiRandom<curandStateScrambledSobol32_t, unsigned, true>;
using ScrambledSobol64 = QuasiRandom<curandStateScrambledSobol64_t, unsigned long long, true>;

}  // namespace gnomon::device

#undef GNOMON_RANDOM
