#pragma once

#include <deque>
#include <gnomon/linalg.hpp>

#include "support/values.hpp"

namespace gnomon::linalg::test {

struct Types {
  Dtype a;
  Dtype b;
  std::optional<Dtype> result{};
};

enum class Factors : std::uint8_t { general, structured, two_four, blocks };

/// One random product. A tidy one has the extents and the layouts that a library's fused calls like.
class RandomProduct {
 public:
  RandomProduct(const Context& context, unsigned seed, Types types, bool with_epilog, Factors factors);

  /// Returns the plan's description.
  std::string check();

 private:
  /// A factor as the plan gets it, and as the general matrices that it stands for.
  struct Twin {
    StructuredView given;
    ConstView general;
    std::optional<ConstView> block_scales{};
  };

  bool chance(unsigned one_in) { return random_() % one_in == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  Dims matrices(std::int64_t rows, std::int64_t columns, bool whole_rank);
  Spec layout(Dtype dtype, const Dims& shape);
  const Array& keep(const Spec& spec) {
    return arrays_.emplace_back(gnomon::test::random_array(context_, spec, random_));
  }
  const Array& array(Dtype dtype, const Dims& shape) { return keep(layout(dtype, shape)); }
  const Array& array(Dtype dtype, const Dims& shape, const std::vector<gnomon::test::Number>& values) {
    return arrays_.emplace_back(gnomon::test::array_of(context_, layout(dtype, shape), values));
  }
  std::optional<ConstView> scale(bool wanted);
  void add_factors(Types types, Factors factors);
  void add_activation(const Spec& d);
  void add_epilog(const Spec& d);

  // In random_factors.cpp.
  Twin general(Dtype dtype, const Dims& shape);
  Twin structured(Dtype dtype, const Dims& shape);
  Twin two_four(Dtype dtype, std::int64_t lines, std::int64_t length, bool is_a);
  Twin in_blocks(Dtype dtype, const Dims& shape, bool is_a);

  Context context_;
  std::mt19937 random_;
  bool tidy_ = chance(2);
  Dims batch_;
  std::deque<Array> arrays_;
  std::optional<TwoFourMatrix> compressed_;
  Twin a_;
  Twin b_;
  /// With the general matrices.
  MatmulOperands operands_;
  MatmulOptions options_;
  std::optional<Spec> d_;
};

}  // namespace gnomon::linalg::test
