#include "distributed/ranks.hpp"

#include <map>
#include <numeric>

#include "core/geometry.hpp"

namespace gnomon::test {
namespace {

std::map<std::string, distributed::Communicator>& communicators() {
  static std::map<std::string, distributed::Communicator> all;
  return all;
}

/// The values of a rank's share, in C order.
std::vector<Number> values_in(const ConstView& whole, const Distribution& distribution, int rank) {
  const std::vector<Number> all = values_of(Context::cpu(1), whole, whole.shape());
  const Dims shape = distribution.local_shape(rank);
  std::vector<Number> held;
  for (std::int64_t element = 0; element < Spec::contiguous(whole.dtype(), shape).size(); ++element) {
    std::int64_t place = 0;
    std::int64_t stride = 1;
    std::int64_t rest = element;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis], stride *= whole.shape()[axis])
      place += stride * distribution.indices(rank)[axis].global(rest % shape[axis]);
    held.push_back(all.at(static_cast<std::size_t>(place)));
  }
  return held;
}

}  // namespace

void RanksTest::SetUp() {
  if (device().is_cuda()) require_gpu();
  if (IsSkipped() || HasFailure()) return;
  own_.seed(static_cast<unsigned>(rank()));
}

const distributed::Communicator& RanksTest::ranks() {
  const std::string& name = GetParam();
  if (!communicators().contains(name)) {
    distributed::CommunicatorOptions options;
    if (is_looped()) options = {.max_message_bytes = 1000, .sends_to_itself = true};
    if (name.ends_with("staged")) options.backend = distributed::Backend::transport;
    communicators().emplace(name, distributed::from_mpi(MPI_COMM_WORLD, device(), options));
  }
  return communicators().at(name);
}

Distribution RanksTest::random_distribution(const Dims& shape) {
  const auto axes = std::ssize(shape);
  distributed::Grid grid{Dims::filled(shape.size(), 1), below(2) == 0};
  for (int left = size(), factor = 2; left > 1; left % factor == 0 ? left /= factor : ++factor) {
    if (left % factor == 0) grid.shape[below(axes)] *= factor;
  }
  Dims block;
  Dims first;
  for (const std::int64_t extent : grid.shape) {
    block.push_back(1 + below(5));
    first.push_back(below(extent));
  }
  switch (below(9) / 2) {
    case 0: return Distribution::slabs(shape, size(), static_cast<int>(below(axes)));
    case 1: return Distribution::blocks(shape, grid, first);
    case 2: return Distribution::block_cyclic(shape, grid, block, first);
    case 3: break;
    default: return Distribution::replicated(shape, size());
  }
  std::vector<distributed::Box> boxes{{Dims::filled(shape.size(), 0), shape}};
  while (std::ssize(boxes) < size()) {
    distributed::Box& box = boxes[static_cast<std::size_t>(below(std::ssize(boxes)))];
    const std::int64_t axis = below(axes);
    distributed::Box other = box;
    box.upper[axis] = other.lower[axis] = box.lower[axis] + below(box.upper[axis] - box.lower[axis] + 1);
    boxes.push_back(other);
  }
  std::ranges::shuffle(boxes, same_);
  return Distribution::boxes(ranks(), boxes[static_cast<std::size_t>(rank())]);
}

Distributed<Array> RanksTest::share_of(const ConstView& whole, const Distribution& distribution) {
  Dims order = all_axes(whole.spec().rank());
  std::ranges::shuffle(order, own_);
  Spec spec = Spec::ordered(whole.dtype(), distribution.local_shape(rank()), order, device());
  if (own_() % 3 == 0) std::ranges::for_each(spec.strides, [](std::int64_t& stride) { stride *= 2; });
  return {array_of(context(), spec, values_in(whole, distribution, rank())), distribution};
}

double RanksTest::error_of(const distributed::Operand& share, const ConstView& whole) {
  const std::vector<Number> expected = values_in(whole, share.distribution, rank());
  const std::vector<Number> found = values_of(context(), share.local, share.local.shape());
  if (found.size() != expected.size() || share.distribution.shape() != whole.shape()) return INFINITY;
  double largest = 1e-300;
  for (const Number value : values_of(Context::cpu(1), whole, whole.shape()))
    largest = std::max(largest, std::abs(value));
  double error = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double difference = std::abs(found[i] - expected[i]);
    error = std::isnan(difference) ? INFINITY : std::max(error, difference / largest);
  }
  return error;
}

Array RanksTest::random_whole(Dtype dtype, const Dims& shape) {
  return random_array(Context::cpu(1), Spec::contiguous(dtype, shape), same_);
}

}  // namespace gnomon::test

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank > 0) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&count, arguments);
  const int status = RUN_ALL_TESTS();
  gnomon::test::communicators().clear();
  MPI_Finalize();
  return status;
}
