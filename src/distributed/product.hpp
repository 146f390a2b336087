#pragma once

// The two ways to make the sums of a distributed product.

#include <gnomon/distributed/matmul.hpp>

#include "distributed/exchange.hpp"

namespace gnomon::distributed {

/// Some of a share's rows, or of its columns.
struct Window {
  int axis = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// The local products of one execution.
class LocalProducts {
 public:
  enum class Addend : std::uint8_t { none, callers, sums };

  /// `c` stands for the caller's, in the sums' distribution.
  LocalProducts(const Context& context, const linalg::MatmulOperands& operands, const linalg::MatmulOptions& options,
                const linalg::MatmulParts<View>& results, std::optional<ConstView> c)
      : context_(context), operands_(operands), options_(options), results_(results), c_(std::move(c)) {}

  /// d = alpha a b + the addend, where `sums` are earlier such results. With a window, d is that part of the share.
  /// If it `finishes`, the epilog follows.
  void multiply(const ConstView& a, const ConstView& b, Addend addend, const ConstView& sums, const View& d,
                bool finishes, const std::optional<Window>& window = {}) const;

  [[nodiscard]] const ConstView& a() const { return operands_.a.array; }
  [[nodiscard]] const ConstView& b() const { return operands_.b.array; }

 private:
  const Context& context_;
  const linalg::MatmulOperands& operands_;
  const linalg::MatmulOptions& options_;
  const linalg::MatmulParts<View>& results_;
  std::optional<ConstView> c_;
};

/// What an algorithm is planned from.
struct ProductShape {
  Communicator ranks;
  Distributed<Spec> a;
  Distributed<Spec> b;
  /// Of the sums: the result's, or if an algorithm cannot have that, slabs.
  Distribution sums;
  /// The dtype that they are added in.
  Dtype wide;
  /// For messages of a, of b and of sums.
  std::array<bool, 3> by_columns;
};

class ProductAlgorithm {
 public:
  ProductAlgorithm() = default;
  ProductAlgorithm(const ProductAlgorithm&) = delete;
  ProductAlgorithm& operator=(const ProductAlgorithm&) = delete;
  virtual ~ProductAlgorithm() = default;

  /// Whether it adds to an element more than once, and so needs sums of the wide dtype.
  [[nodiscard]] virtual bool accumulates() const = 0;
  /// Whether its last local products can apply the epilog. A simple one needs no more than a window of the bias.
  [[nodiscard]] virtual bool can_finish(bool is_simple) const = 0;
  /// The bytes of each of its buffers.
  [[nodiscard]] virtual std::vector<std::size_t> buffers() const = 0;
  [[nodiscard]] virtual std::string describe() const = 0;

  /// `sums` may be `result`.
  virtual void run(const Context& context, const LocalProducts& products, std::span<const Array> buffers,
                   const View& sums, const View& result, bool finishes, Attempt& attempt) const = 0;
};

/// The most elements of a and b that a rank would fetch from others.
double gathered_elements(const Distribution& a, const Distribution& b, const Distribution& sums);
std::unique_ptr<ProductAlgorithm> gathering_product(const ProductShape& shape);

/// Each rank has whole columns of a, and the same rows of b.
bool suits_reduction(const Distribution& a, const Distribution& b);
/// Each rank's sums are a box.
std::unique_ptr<ProductAlgorithm> reducing_product(const ProductShape& shape);

/// Dense, by rows or by columns.
Spec matrix_spec(Dtype dtype, std::int64_t rows, std::int64_t columns, bool by_columns, Device device);

}  // namespace gnomon::distributed
