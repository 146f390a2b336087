// The C++ interface. The Python tests judge the formats and the products.

#include <gnomon/sparse.hpp>
#include <thread>

#include "support/devices.hpp"
#include "support/streams.hpp"

namespace gnomon::sparse {
namespace {

using gnomon::test::elements_of;
using gnomon::test::throws;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <class T>
Array array_of(const Context& context, std::vector<T> elements) {
  return copy_to(context, view(elements));
}

/// [[1, 0, 2], [0, 0, 3]]
Tensor small(const Context& context) {
  return Tensor::csr(context, {2, 3}, array_of<int>(context, {0, 2, 3}), array_of<int>(context, {0, 2, 2}),
                     array_of<double>(context, {1, 2, 3}));
}

/// Each row has two ones.
Tensor ring(const Context& context, int n, const char* format) {
  std::vector<int> rows(2L * n);
  std::vector<int> columns(2L * n);
  for (int i = 0; i < 2 * n; ++i) columns[i] = ((rows[i] = i / 2) + i % 2) % n;
  const Tensor listed = Tensor::coo(context, {n, n}, {array_of(context, rows), array_of(context, columns)},
                                    array_of(context, std::vector<double>(2L * n, 1)));
  return convert(context, listed, formats::named(format));
}

class Sparse : public gnomon::test::DeviceTest {};
GNOMON_ON_EACH_DEVICE(Sparse);

TEST(SparseFormat, ReadsWhatItWrites) {
  for (const std::string& name : formats::names())
    EXPECT_EQ(Format::parse(formats::named(name).text()), formats::named(name));
  EXPECT_EQ(formats::structured(2, 4).text(), "(i, j) -> (i: dense, j / 4: dense, j % 4: structured(2))");
  EXPECT_THAT([] { Format({"i"}, {{{3}}}); }, throws<ValueError>("not among the 1 declared"));
}

TEST_P(Sparse, ConvertsFindsAndMultiplies) {
  const Context here = context();
  const Tensor a = small(here);
  const Tensor by_columns = convert(here, a, formats::csc(), {.index_dtype = Dtype::int64, .dtype = Dtype::float32});
  EXPECT_THAT(elements_of<int>(here, by_columns.positions(1).value()), ElementsAre(0, 1, 1, 3));
  EXPECT_THAT(to_string(by_columns), HasSubstr("CSC float32 (2, 3) with 3 stored, int64 indices"));
  EXPECT_THAT(elements_of<int>(here, to_dense(here, by_columns)), ElementsAre(1, 0, 2, 0, 0, 3));
  EXPECT_EQ(*find(here, a, {1, 2}).value().data<double>(), 3);
  EXPECT_FALSE(find(here, a, {1, 1}));
  EXPECT_EQ(copy_to(here, to_host(here, a)).device(), here.device());

  const Array x = array_of<double>(here, {1, 10, 100});
  const Array y = matmul(here, a, x);
  EXPECT_THAT(elements_of<int>(here, y), ElementsAre(201, 300));
  matmul(here, a, y, x, {.alpha = 2, .beta = -1}, {.transpose_a = true});
  EXPECT_THAT(elements_of<int>(here, x), ElementsAre(401, -10, 2504));
  const Tensor nothing = Tensor::dense(here, zeros(here, Dtype::float64, {3, 0}));
  EXPECT_EQ(matmul(here, a, nothing).shape(), Dims({2, 0}));
  EXPECT_EQ(tune(here, a, x.spec()).tensor.shape(), a.shape());
}

TEST_P(Sparse, TakesFunctions) {
  const Context here = context();
  const Tensor a = small(here);
  const bool on_cpu = here.device().is_cpu();
  transform(here, a,
            on_cpu ? Hook::callable<double>([](double x, std::span<const std::int64_t> index) {
              return x + static_cast<double>(index[1]);
            })
                   : Hook::expression("x + index[1]"));
  EXPECT_THAT(elements_of<int>(here, a.values()), ElementsAre(1, 4, 5));
  const Hook squared = on_cpu ? Hook::callable<double>([](double x) { return x * x; }) : Hook::expression("x * x");
  const Array x = array_of<double>(here, {1, 1, 2});
  EXPECT_THAT(elements_of<int>(here, matmul(here, a, x, {.prolog_a = squared, .prolog_b = squared})),
              ElementsAre(65, 100));
  EXPECT_THAT([&] { transform(here, a.with_values(a.values()), squared); }, throws<ValueError>("read-only"));
}

TEST_P(Sparse, APlanIsForOneStructureAndAllocatesNothingGivenAWorkspace) {
  const Context here = context();
  const Array x = array_of(here, std::vector<double>(1000, 1));
  for (const char* format : {"CSR", "CSC", "DIAI", "DCSC"}) {
    const Tensor a = ring(here, 1000, format);
    const MatmulPlan plan(here, a, x.spec());
    const Array y = empty(here, plan.output());
    const Array room = empty(here, Dtype::uint8, {static_cast<std::int64_t>(plan.workspace_bytes())});
    plan.execute(here.with_memory_limit(0), a, x, y, {}, {room.data(), plan.workspace_bytes()});
    EXPECT_THAT(elements_of<int>(here, y), Each(2));
    plan.execute(here, a.with_values(zeros(here, Dtype::float64, {a.stored()})), x, y);
    EXPECT_THAT(elements_of<int>(here, y), Each(0));
    EXPECT_THAT([&] { plan.execute(here, ring(here, 1000, format), x, y); },
                throws<ValueError>("not the tensor that was planned for"));
  }
}

TEST_P(Sparse, ThreadsOnStreamsOfTheirOwnShareAPlan) {
  const Tensor a = ring(context(), 50000, "CSR");
  const Spec vector = Spec::contiguous(Dtype::float64, {50000}, device());
  const MatmulPlan plan(context(), a, vector, {.provider = device().is_cpu() ? "" : "cusparse"});
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int number = 0; number < 8; ++number) {
    threads.emplace_back([&, number] {
      std::optional<gnomon::test::NonBlockingStream> stream;
      const Context own = device().is_cpu() ? context() : stream.emplace().context();
      const Array x = array_of(own, std::vector<double>(50000, number));
      const Array y = zeros(own, Dtype::float64, x.shape());
      for (int round = 0; round < 10; ++round) plan.execute(own, a, x, y, {.beta = 1});
      EXPECT_THAT(elements_of<int>(own, y), Each(20 * number));
      EXPECT_EQ(convert(own, a, formats::csc()).stored(), a.stored());
    });
  }
}

class SparseOnTheGpu : public gnomon::test::GpuTest {};

TEST_F(SparseOnTheGpu, AProductStaysOnItsStreamAndCanBeCaptured) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Array ones = array_of(gpu, std::vector<double>(5000, 1));
  for (const auto& [format, provider] :
       {std::pair{"CSR", "cusparse"}, {"COO", "cusparse"}, {"CSC", "generated"}, {"DCSR", ""}}) {
    const Tensor a = ring(gpu, 5000, format);
    const Array x = zeros(gpu, Dtype::float64, {5000});
    const MatmulPlan plan(gpu, a, x.spec(), {.provider = provider});
    const Array y = empty(gpu, plan.output());
    const auto replay = stream.capture([&] { plan.execute(gpu, a, x, y); });
    plan.execute(gpu, a, x, y);
    stream.stall();
    copy(gpu, ones, x);
    replay();
    plan.execute(gpu, a, x, y, {.beta = 1});
    EXPECT_THAT(elements_of<int>(gpu, y), Each(4)) << plan.describe();
  }
}

}  // namespace
}  // namespace gnomon::sparse
