// The sums stay where they are, and panels of a and b come to them: the next while the present one is multiplied.

#include <algorithm>
#include <cmath>

#include "core/format.hpp"
#include "distributed/product.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

using Addend = LocalProducts::Addend;

/// The axis that is cut into panels. The first two are the sums' axes.
enum Cut : std::uint8_t { by_rows, by_columns, by_terms };

/// What a rank needs of operand 0, which is a, or 1: its own rows or columns of the sums, with all the terms.
std::vector<Indices> needed(const Distribution& operand, std::size_t which, const Distribution& sums, int rank) {
  std::vector<Indices> both(2, Indices{0, operand.shape()[1 - which]});
  both[which] = sums.indices(rank)[which];
  return both;
}

bool lies_where_needed(const Distribution& operand, std::size_t which, const Distribution& sums) {
  for (int rank = 0; rank < sums.ranks(); ++rank) {
    if (!std::ranges::equal(operand.indices(rank), needed(operand, which, sums, rank))) return false;
  }
  return true;
}

double elements(std::span<const Indices> matrix) {
  return static_cast<double>(matrix[0].count()) * static_cast<double>(matrix[1].count());
}

class Gathering final : public ProductAlgorithm {
 public:
  explicit Gathering(const ProductShape& shape) : shape_(shape) {
    const bool must_travel = shape.ranks.group().options().sends_to_itself;
    for (std::size_t which : {0, 1})
      moves_.at(which) = must_travel || !lies_where_needed(operand(which).distribution, which, shape.sums);
    cut_ = !moves_[1] ? by_rows : !moves_[0] ? by_columns : by_terms;
    panels_ = moves_[0] || moves_[1] ? panel_count() : 1;
    for (std::int64_t step = 0; step < panels_; ++step) {
      Step& planned = steps_.emplace_back();
      for (std::size_t which : {0, 1}) {
        if (!moves_.at(which)) continue;
        const auto wanted = [&](int rank) { return panel(which, rank, step); };
        const Dims extents = shape_of(wanted(shape.ranks.rank()));
        const bool order = shape.by_columns.at(which);
        const Spec spec = matrix_spec(operand(which).local.dtype, extents[0], extents[1], order, shape.ranks.device());
        planned.at(which).emplace(spec, Exchange(shape.ranks, operand(which), {wanted, spec}, order));
      }
    }
  }

  [[nodiscard]] bool accumulates() const override { return cut_ == by_terms && panels_ > 1; }
  [[nodiscard]] bool can_finish(bool is_simple) const override { return is_simple || cut_ == by_terms || panels_ == 1; }

  /// For each operand: two panels, and the packed messages.
  [[nodiscard]] std::vector<std::size_t> buffers() const override {
    std::vector<std::size_t> bytes(6);
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      for (std::size_t which : {0, 1}) {
        if (const auto& fetch = steps_[step].at(which)) {
          bytes[3 * which + step % 2] = std::max(bytes[3 * which + step % 2], fetch->first.bytes());
          bytes[3 * which + 2] = std::max(bytes[3 * which + 2], fetch->second.workspace_bytes());
        }
      }
    }
    return bytes;
  }

  [[nodiscard]] std::string describe() const override {
    if (!moves_[0] && !moves_[1]) return "one local product";
    constexpr std::array fetched{"rows of a", "columns of b", "columns of a and rows of b"};
    return text("gather {} in {} panels", fetched.at(cut_), panels_);
  }

  void run(const Context& context, const LocalProducts& products, std::span<const Array> buffers, const View& sums,
           const View& result, bool finishes, Attempt& attempt) const override {
    const std::array own{products.a(), products.b()};
    const auto panel_of = [&](std::size_t which, std::size_t step) {
      const auto& fetch = steps_[step].at(which);
      return fetch ? ConstView(buffers[3 * which + step % 2].data(), fetch->first) : own.at(which);
    };
    std::vector<Transport::Wait> waits;
    const auto start = [&](std::size_t step) {
      for (std::size_t which : {0, 1}) {
        if (const auto& fetch = steps_[step].at(which)) {
          waits.push_back(fetch->second.start(context, own.at(which), writable(panel_of(which, step)),
                                              buffers[3 * which + 2].data(), attempt));
        }
      }
    };
    start(0);
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      for (const Transport::Wait& wait : waits) wait();
      waits.clear();
      const bool is_last = step + 1 == steps_.size();
      if (!is_last) start(step + 1);
      attempt([&] {
        const ConstView a = panel_of(0, step);
        const ConstView b = panel_of(1, step);
        if (cut_ == by_terms || panels_ == 1) {
          return products.multiply(a, b, step == 0 ? Addend::callers : Addend::sums, sums, is_last ? result : sums,
                                   finishes && is_last);
        }
        const Window part =
            window(result.shape()[static_cast<int>(cut_)], shape_.ranks.rank(), static_cast<std::int64_t>(step));
        products.multiply(a, b, Addend::callers, sums, result.sliced(cut_, part.first, part.count), finishes, part);
      });
    }
  }

 private:
  using Step = std::array<std::optional<std::pair<Spec, Exchange>>, 2>;

  [[nodiscard]] const Distributed<Spec>& operand(std::size_t which) const { return which == 0 ? shape_.a : shape_.b; }

  /// Enough for a panel to be a third of a rank's shares at most, and for messages to overlap work that is worth it.
  [[nodiscard]] std::int64_t panel_count() const {
    double fetched = 0;
    double shares = 1;
    std::int64_t extent = cut_ == by_terms ? shape_.a.distribution.shape()[1] : 0;
    for (int rank = 0; rank < shape_.ranks.size(); ++rank) {
      double own = 0;
      double wanted = 0;
      for (std::size_t which : {0, 1}) {
        own += elements(operand(which).distribution.indices(rank));
        if (moves_.at(which)) wanted += elements(needed(operand(which).distribution, which, shape_.sums, rank));
      }
      fetched = std::max(fetched, wanted);
      shares = std::max(shares, own + elements(shape_.sums.indices(rank)));
      if (cut_ != by_terms) extent = std::max(extent, shape_.sums.indices(rank)[cut_].count());
    }
    const auto for_memory = static_cast<std::int64_t>(std::ceil(3 * fetched / shares));
    const std::int64_t for_overlap = std::min<std::int64_t>(shape_.ranks.size(), extent / 1024);
    return std::clamp<std::int64_t>(std::max(for_memory, for_overlap), 1, std::max<std::int64_t>(extent, 1));
  }

  /// Each rank begins at another panel, so that all send at once, and slabs begin with their own.
  [[nodiscard]] Window window(std::int64_t extent, int rank, std::int64_t step) const {
    const std::int64_t number = (step + rank * panels_ / shape_.ranks.size()) % panels_;
    const std::int64_t unit = extent >= 64 * panels_ ? 16 : 1;
    const auto start = [&](std::int64_t at) { return at == panels_ ? extent : extent * at / panels_ / unit * unit; };
    return {cut_, start(number), start(number + 1) - start(number)};
  }

  [[nodiscard]] std::vector<Indices> panel(std::size_t which, int rank, std::int64_t step) const {
    std::vector<Indices> both = needed(operand(which).distribution, which, shape_.sums, rank);
    Indices& along = both[cut_ == by_terms ? 1 - which : which];
    const Window part = window(along.count(), rank, step);
    along = part.count == 0 ? Indices{}
                            : along.within(along.global(part.first), along.global(part.first + part.count - 1) + 1);
    return both;
  }

  ProductShape shape_;
  std::array<bool, 2> moves_{};
  Cut cut_ = by_rows;
  std::int64_t panels_ = 1;
  std::vector<Step> steps_;
};

}  // namespace

double gathered_elements(const Distribution& a, const Distribution& b, const Distribution& sums) {
  double most = 0;
  for (int rank = 0; rank < sums.ranks(); ++rank) {
    double fetched = 0;
    for (std::size_t which : {0, 1}) {
      const Distribution& operand = which == 0 ? a : b;
      const std::vector<Indices> wanted = needed(operand, which, sums, rank);
      fetched += elements(wanted) - static_cast<double>(size_of(common_part(wanted, operand.indices(rank))));
    }
    most = std::max(most, fetched);
  }
  return most;
}

std::unique_ptr<ProductAlgorithm> gathering_product(const ProductShape& shape) {
  return std::make_unique<Gathering>(shape);
}

}  // namespace gnomon::distributed
