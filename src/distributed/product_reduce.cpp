// The operands stay where they are. Each rank makes its partial sums for one other after another, while the last ones
// travel.

#include <gnomon/layout.hpp>

#include "core/format.hpp"
#include "distributed/product.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

using Addend = LocalProducts::Addend;

class Reducing final : public ProductAlgorithm {
 public:
  explicit Reducing(ProductShape shape) : shape_(std::move(shape)) {}

  [[nodiscard]] bool accumulates() const override { return true; }
  [[nodiscard]] bool can_finish(bool /*is_simple*/) const override { return false; }
  [[nodiscard]] std::string describe() const override { return text("reduce in {} steps", shape_.ranks.size()); }

  /// Two that leave in turn, and one that comes.
  [[nodiscard]] std::vector<std::size_t> buffers() const override {
    std::vector<std::size_t> bytes(3);
    for (int turn = 1; turn < shape_.ranks.size(); ++turn) {
      std::size_t& outgoing = bytes[static_cast<std::size_t>(turn % 2)];
      outgoing = std::max(outgoing, sums_of(peer(turn)).bytes());
      bytes[2] = sums_of(peer(0)).bytes();
    }
    return bytes;
  }

  void run(const Context& context, const LocalProducts& products, std::span<const Array> buffers, const View& sums,
           const View& result, bool /*finishes*/, Attempt& attempt) const override {
    const auto multiply_for = [&](int rank, Addend addend, const View& partial) {
      const std::span<const Indices> box = shape_.sums.indices(rank);
      attempt([&] {
        products.multiply(products.a().sliced(0, box[0].begin, box[0].count()),
                          products.b().sliced(1, box[1].begin, box[1].count()), addend, sums, partial, false);
      });
    };
    const int size = shape_.ranks.size();
    Transport::Wait wait;
    const auto add_arrival = [&] {
      wait();
      attempt([&] { add_shares(context, 1, {buffers[2].data(), sums_of(peer(0))}, 1, sums); });
    };
    for (int turn = 1; turn < size; ++turn) {
      const View partial(buffers[static_cast<std::size_t>(turn % 2)].data(), sums_of(peer(turn)));
      multiply_for(peer(turn), Addend::none, partial);
      if (turn > 1) add_arrival();
      const Message outgoing{peer(turn), partial.data(), partial.spec().bytes()};
      const Message incoming{peer(size - turn), buffers[2].data(), sums_of(peer(0)).bytes()};
      wait = shape_.ranks.group().start(context, {&outgoing, 1}, {&incoming, 1});
      if (turn == 1) multiply_for(peer(0), Addend::callers, sums);
    }
    size > 1 ? add_arrival() : multiply_for(0, Addend::callers, sums);
    if (sums.data() != result.data()) attempt([&] { copy(context, sums, result); });
  }

 private:
  [[nodiscard]] int peer(int turn) const { return (shape_.ranks.rank() + turn) % shape_.ranks.size(); }

  [[nodiscard]] Spec sums_of(int rank) const {
    const Dims extents = shape_.sums.local_shape(rank);
    return matrix_spec(shape_.wide, extents[0], extents[1], shape_.by_columns[2], shape_.ranks.device());
  }

  ProductShape shape_;
};

}  // namespace

bool suits_reduction(const Distribution& a, const Distribution& b) {
  for (int rank = 0; rank < a.ranks(); ++rank) {
    const std::span<const Indices> left = a.indices(rank);
    const std::span<const Indices> right = b.indices(rank);
    if (left[1] != right[0] || left[0].count() != a.shape()[0] || right[1].count() != b.shape()[1]) return false;
  }
  return a.ranks() == 1 || (!a.is_replicated() && !b.is_replicated());
}

std::unique_ptr<ProductAlgorithm> reducing_product(const ProductShape& shape) {
  return std::make_unique<Reducing>(shape);
}

}  // namespace gnomon::distributed
