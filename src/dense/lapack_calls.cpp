#include "dense/lapack_calls.hpp"

#include "blas/cblas_library.hpp"
#include "core/format.hpp"
#include "core/thread_pool.hpp"

namespace gnomon::linalg::dense::lapack {
namespace {

int checked_info(const char* name, int info) {
  if (info < 0) fail<LibraryError>("LAPACK's {} refused its argument {}", name, -info);
  return info;
}

std::int64_t wanted_work(const Calls& calls, Dtype dtype) {
  if (!calls.has_work) return 0;
  alignas(16) std::array<std::byte, 16> size{};
  std::array<double, 8> unused{};
  Addresses nowhere{};
  nowhere.fill(unused.data());
  checked_info(calls.name,
               calls.call(nowhere, {size.data(), -1, unused.data(), reinterpret_cast<int*>(unused.data())}));
  // The size comes as a floating-point number, which may have been rounded down.
  const double found = real_dtype(dtype) == Dtype::float32 ? *reinterpret_cast<float*>(size.data()) * (1 + 0x1p-22)
                                                           : *reinterpret_cast<double*>(size.data());
  return static_cast<std::int64_t>(found) + 1;
}

}  // namespace

void add_calls(Work& work, const Calls& calls) {
  const Region& first = calls.regions.front();
  const Dtype dtype = first.spec.dtype;
  const std::int64_t size = wanted_work(calls, dtype);
  if (size < 0 || std::max({size, calls.reals, calls.integers}) > std::numeric_limits<int>::max())
    fail<ValueError>("{}: LAPACK's {} needs a workspace past its limit of 2^31 - 1 elements for {}",
                     work.builder.operation(), calls.name, first.spec);

  // LAPACK threads a large matrix itself. Smaller ones are spread over our threads, whole.
  const std::int64_t count = members(first);
  const std::int64_t elements = rows(first) * columns(first);
  const bool spreads = elements <= 64 * 64 || (elements <= 512 * 512 && count >= work.builder.threads());
  const auto workers = static_cast<int>(spreads ? std::min<std::int64_t>(work.builder.threads(), count) : 1);
  const ScratchScope scope(work);
  const auto room = [&](Dtype of, std::int64_t each) { return work.temporary(of, workers, round_up(each, 64)); };
  const std::vector<Region> scratch{room(dtype, size), room(real_dtype(dtype), calls.reals),
                                    room(Dtype::int32, calls.integers)};

  work.builder.add({.description = text("LAPACK: {}{} of {}", letter_of(dtype), calls.name, first.spec),
                    .run = [=](const Frame& frame) {
                      const auto body = [&](std::int64_t begin, std::int64_t end, int worker) {
                        const Addresses own = addresses_of(frame, scratch, worker);
                        for (std::int64_t member = begin; member < end; ++member) {
                          const int info = checked_info(
                              calls.name,
                              calls.call(addresses_of(frame, calls.regions, member),
                                         {own[0], static_cast<int>(size), own[1], static_cast<int*>(own[2])}));
                          if (calls.info) reinterpret_cast<int*>(frame[calls.info->place])[member] = info;
                        }
                      };
                      const int threads = frame.context->threads();
                      const cblas::ThreadLimit limit(spreads ? 1 : threads);
                      parallel_for(std::min(workers, threads), count, 1 + 4096 / (elements + 64), std::cref(body));
                    }});
}

}  // namespace gnomon::linalg::dense::lapack
