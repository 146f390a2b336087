#include "distributed/nccl_library.hpp"
#include "distributed/pieces.hpp"
#include "distributed/ranks.hpp"

#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

namespace gnomon::distributed {
namespace {

using test::throws;
using Redistribute = test::RanksTest;
GNOMON_ON_RANKS(Redistribute);

std::vector<std::int64_t> listed(const Indices& indices) {
  std::vector<std::int64_t> all;
  for (std::int64_t local = 0; local < indices.count(); ++local) all.push_back(indices.global(local));
  return all;
}

TEST(Distribution, HasScalapacksLayout) {
  // Element i belongs to the place (i / block + first) % places.
  const Distribution cyclic = Distribution::block_cyclic({11, 5}, {{3, 2}, true}, {2, 4}, {1, 0});
  EXPECT_THAT(listed(cyclic.indices(1)[0]), testing::ElementsAre(0, 1, 6, 7));
  EXPECT_THAT(listed(cyclic.indices(3)[0]), testing::ElementsAre(4, 5, 10));
  EXPECT_THAT(listed(cyclic.indices(3)[1]), testing::ElementsAre(4));
  EXPECT_EQ(cyclic.permuted({1, 0}).local_shape(5), (Dims{1, 4}));
  EXPECT_THAT(listed(Distribution::slabs({7}, 3).indices(1)[0]), testing::ElementsAre(3, 4));
  EXPECT_EQ(Distribution::slabs({8, 3}, 2), Distribution::block_cyclic({8, 3}, {{2, 1}}, {4, 1}));
}

TEST(Distribution, RefusesWhatIsNoPartition) {
  const auto boxes = [](std::vector<Box> all) { return [all] { Distribution::boxes(all); }; };
  EXPECT_THAT(boxes({{{0}, {3}}, {{2}, {5}}}), throws<ValueError>("ranks 0 and 1 overlap"));
  EXPECT_THAT(boxes({{{0}, {2}}, {{3}, {5}}}), throws<ValueError>("leaves gaps"));
  EXPECT_THAT(boxes({{{0}, {2}}, {{3}, {2}}}), throws<ValueError>("rank 1's box"));
  EXPECT_THAT([] { Distribution::blocks({4, 4}, {{2}}); }, throws<ValueError>("need 2 axes"));
  EXPECT_THAT([] { Distribution::blocks({4}, {{2}, false, {0, 0}}); }, throws<ValueError>("each of its ranks once"));
  EXPECT_THAT([] { Distribution::block_cyclic({4}, {{2}}, {0}); }, throws<ValueError>("a positive extent"));
  EXPECT_THAT([] { Distribution::slabs({1LL << 41}, 2); }, throws<ValueError>("up to 2^40"));
}

TEST(Distribution, OfSmallBlocksMeetInFewPieces) {
  const Distribution twos = Distribution::block_cyclic({4096, 4096}, {{2, 2}}, {2, 2});
  const Distribution threes = Distribution::block_cyclic({4096, 4096}, {{2, 2}}, {3, 3});
  EXPECT_LE(piece_count(common_part(twos.indices(0), threes.indices(3))), 16U);
}

TEST(Nccl, IsDeclaredAsItsHeaderHasIt) {
#if __has_include(<nccl.h>)
  EXPECT_EQ(sizeof(nccl::UniqueId), sizeof(ncclUniqueId));
  EXPECT_EQ(nccl::bytes_type, ncclUint8);
  EXPECT_TRUE(
      (std::is_same_v<decltype(ncclRecv), ncclResult_t(void*, std::size_t, ncclDataType_t, int, ncclComm*, Stream)>));
  EXPECT_TRUE((std::is_same_v<decltype(ncclSend),
                              ncclResult_t(const void*, std::size_t, ncclDataType_t, int, ncclComm*, Stream)>));
  EXPECT_TRUE((std::is_same_v<decltype(ncclCommInitRank), ncclResult_t(ncclComm**, int, ncclUniqueId, int)>));
#else
  GTEST_SKIP() << "no nccl.h";
#endif
}

TEST_P(Redistribute, UsesNcclOnlyWhereEachRankHasAGpu) {
  const bool suits = device().is_cuda() && size() == 1 && !GetParam().ends_with("staged");
  EXPECT_EQ(ranks().backend(), suits ? Backend::nccl : Backend::transport);
  if (device().is_cuda() && size() > 1) {
    EXPECT_THAT([] { from_mpi(MPI_COMM_WORLD, device(), {.backend = Backend::nccl}); },
                throws<ValueError>("on rank 1: NCCL needs a GPU for each"));
  }
}

TEST_P(Redistribute, MovesAnyDistributionToAnyOther) {
  for (int trial = 0; trial < (device().is_cpu() ? 60 : 15); ++trial) {
    Dims shape;
    for (std::int64_t axes = 1 + below(4); std::ssize(shape) < axes;)
      shape.push_back(trial % 20 == 0 ? below(2) : 1 + below(40 / axes));
    const Array whole = random_whole(trial % 2 == 0 ? Dtype::float32 : Dtype::complex128, shape);
    const Distributed<Array> x = share_of(whole, random_distribution(shape));
    const Distributed<Array> moved = redistribute(context(), ranks(), x, random_distribution(shape));
    EXPECT_EQ(error_of(moved, whole), 0) << to_string(x.distribution) << " to " << to_string(moved.distribution);

    const Array other = random_whole(Dtype::complex128, shape);
    const Distributed<Array> wider = share_of(other, random_distribution(shape));
    RedistributePlan(context(), ranks(), x.spec(), wider.spec()).execute(context(), x.local, wider.local);
    EXPECT_EQ(error_of(wider, whole), 0);
  }
}

TEST_P(Redistribute, PlansAreMovedAndNotCopied) {
  static_assert(!std::copyable<RedistributePlan> && !std::copyable<FftPlan> && !std::copyable<MatmulPlan>);
  static_assert(std::movable<RedistributePlan> && std::movable<FftPlan> && std::movable<MatmulPlan>);
  const Distribution slabs = Distribution::slabs({6, 4}, size());
  const Array share = zeros(context(), Dtype::float32, slabs.local_shape(rank()));
  RedistributePlan first(context(), ranks(), {share.spec(), slabs}, slabs);
  const RedistributePlan second = std::move(first);
  EXPECT_EQ(second.output().local.shape, share.shape());
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_THAT([&] { return first.describe(); }, throws<ValueError>("the plan was moved from"));
}

TEST_P(Redistribute, WorksInPlace) {
  const Array whole = random_whole(Dtype::float64, {4L * size(), 4L * size()});
  const Distributed<Array> x =
      redistribute(context(), ranks(), share_of(whole, Distribution::slabs(whole.shape(), size(), 1)),
                   Distribution::slabs(whole.shape(), size()));
  const RedistributePlan plan(context(), ranks(), x.spec(), Distribution::slabs(whole.shape(), size(), 1));
  const View same(x.local.data(), plan.output().local);
  plan.execute(context(), x.local, same);
  EXPECT_EQ(error_of({same, Distribution::slabs(whole.shape(), size(), 1)}, whole), 0);
}

TEST_P(Redistribute, AddsATranspose) {
  const Array a = random_whole(Dtype::complex128, {13, 9});
  const Array c = random_whole(Dtype::complex128, {9, 13});
  const std::vector<test::Number> turned = test::values_of(Context::cpu(), a.permuted({1, 0}), c.shape());
  std::vector<test::Number> expected = test::values_of(Context::cpu(), c, c.shape());
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = test::Number(0, 2) * turned[i] + 3.0 * expected[i];
  for (int trial = 0; trial < 5; ++trial) {
    const Distributed<Array> term = share_of(a, random_distribution(a.shape()));
    const Distributed<Array> sum = share_of(c, random_distribution(c.shape()));
    add(context(), ranks(), {0, 2}, transposed(term), 3, sum);
    EXPECT_LT(error_of(sum, view(expected, c.shape())), 1e-15);
  }
}

TEST_P(Redistribute, SendsWhatTheFormulaSays) {
  if (is_looped()) GTEST_SKIP() << "it sends more on purpose";
  const std::uint64_t p = static_cast<unsigned>(size());
  const Distributed<Array> x = empty(context(), ranks(), Dtype::float64, Distribution::slabs({24, 36}, size()));
  const RedistributePlan plan(context(), ranks(), x.spec(), Distribution::slabs({24, 36}, size(), 1));
  const Array y = gnomon::empty(context(), plan.output().local);
  const Traffic before = ranks().traffic();
  plan.execute(context(), x.local, y);
  EXPECT_EQ(ranks().traffic().bytes - before.bytes, x.local.spec().bytes() * (p - 1) / p);
  EXPECT_EQ(ranks().traffic().messages - before.messages, p - 1);
  EXPECT_EQ(ranks().traffic().agreements - before.agreements, 2U);
}

TEST_P(Redistribute, FailsOnEveryRankIfOnOne) {
  const bool is_last = rank() == size() - 1;
  const std::string last = "on rank " + std::to_string(size() - 1);
  const Distribution rows = Distribution::slabs({12, 12}, size());
  const Distribution columns = Distribution::slabs({12, 12}, size(), 1);
  const Distributed<Array> x = empty(context(), ranks(), Dtype::float32, rows);
  const Operand cut{x.local.sliced(1, 0, is_last ? 11 : 12), rows};
  EXPECT_THAT([&] { redistribute(context(), ranks(), cut, columns); },
              throws<ValueError>(last + ": the input has shape"));

  const RedistributePlan plan(context(), ranks(), x.spec(), columns);
  const Array y = gnomon::empty(context(), plan.output().local);
  EXPECT_THAT([&] { plan.execute(context(), cut.local, y); }, throws<ValueError>(last + ": the input is"));
  const Context poor = is_last ? context().with_memory_limit(1) : context();
  EXPECT_THAT([&] { redistribute(poor, ranks(), x, columns); }, throws<MemoryError>(last));
  if (size() > 1) {
    EXPECT_THAT([&] { redistribute(context(), ranks(), x, is_last ? rows : columns); },
                throws<ValueError>("the ranks disagree: on rank 0 the output is float32 (12, 12) on a grid of (1, "));
    EXPECT_THAT([&] { is_last ? void(transform(context(), ranks(), x)) : plan.execute(context(), x.local, y); },
                throws<ValueError>("the call is fft"));
  }
  EXPECT_NO_THROW(plan.execute(context(), x.local, y));
}

}  // namespace
}  // namespace gnomon::distributed
