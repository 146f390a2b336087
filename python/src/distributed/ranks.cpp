// Communicators and distributions. Messages go through a Python object, so the extension links no MPI.

#include "distributed/ranks.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "distributed/group.hpp"

namespace gnomon::python {
namespace {

using namespace distributed;  // NOLINT(google-build-using-namespace)

nb::object memory_at(const void* data, std::size_t bytes) {
  return nb::steal(PyMemoryView_FromMemory(static_cast<char*>(const_cast<void*>(data)), static_cast<Py_ssize_t>(bytes),
                                           PyBUF_WRITE));
}

/// It may be dropped without the GIL.
std::shared_ptr<nb::object> shared(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* last) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire held;
            delete last;
          }};
}

/// A gnomon.distributed.ProcessGroup.
class PythonTransport final : public Transport {
 public:
  explicit PythonTransport(nb::handle group)
      : group_(shared(nb::borrow(group))),
        rank_(nb::cast<int>(group.attr("rank"))),
        size_(nb::cast<int>(group.attr("nranks"))),
        handle_(nb::cast<std::optional<int>>(group.attr("mpi_handle"))) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] std::optional<int> mpi_handle() const override { return handle_; }

  Wait start(std::span<const Message> sends, std::span<const Message> receives) override {
    const nb::gil_scoped_acquire held;
    const auto listed = [](std::span<const Message> messages) {
      nb::list list;
      for (const auto& [peer, data, bytes] : messages) list.append(nb::make_tuple(peer, memory_at(data, bytes)));
      return list;
    };
    return [wait = shared(group_->attr("start_messages")(listed(sends), listed(receives)))] {
      const nb::gil_scoped_acquire again;
      (*wait)();
    };
  }

  void all_gather(const void* own, void* all, std::size_t bytes) override {
    const nb::gil_scoped_acquire held;
    group_->attr("allgather_bytes")(memory_at(own, bytes), memory_at(all, bytes * static_cast<std::size_t>(size_)));
  }

 private:
  std::shared_ptr<nb::object> group_;
  int rank_;
  int size_;
  std::optional<int> handle_;
};

void bind_communicator(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Communicator>(module, "Communicator")
      .def("__init__",
           [](Communicator* self, nb::handle group, int gpu, int backend, bool sends_to_itself) {
             auto transport = std::make_shared<PythonTransport>(group);
             const nb::gil_scoped_release released;
             new (self) Communicator(std::move(transport), gpu < 0 ? Device() : Device::cuda(gpu),
                                     {.backend = static_cast<Backend>(backend), .sends_to_itself = sends_to_itself});
           })
      .def_prop_ro(
          "nccl_address",
          [](const Communicator& ranks) { return reinterpret_cast<std::uintptr_t>(ranks.group().nccl_communicator()); })
      .def_prop_ro("traffic",
                   [](const Communicator& ranks) {
                     const Traffic sent = ranks.traffic();
                     return Dims{static_cast<std::int64_t>(sent.messages), static_cast<std::int64_t>(sent.bytes),
                                 static_cast<std::int64_t>(sent.agreements)};
                   })
      .def(
          "agree",
          [](const Communicator& ranks, const std::string& operation, const std::string& words, bool has_failed) {
            ranks.agree(operation, [&] { return has_failed ? throw Error(words) : words; });
          },
          unlocked)
      .def(
          "sum",
          [](const Communicator& ranks, Dims values) {
            const auto all = ranks.group().all_gather(std::span<const std::int64_t>(values.begin(), values.end()));
            for (std::size_t i = 0; i < all.size(); ++i)
              values[i % values.size()] = all[i] + (i < values.size() ? 0 : values[i % values.size()]);
            return values;
          },
          unlocked);
}

void bind_distribution(nb::module_& module) {
  nb::class_<Grid>(module, "Grid").def(nb::init<Dims, bool, std::vector<int>>());
  nb::class_<Distribution>(module, "Distribution")
      .def_static("blocks", Distribution::blocks)
      .def_static("block_cyclic", Distribution::block_cyclic)
      .def_static("replicated", Distribution::replicated)
      .def_static(
          "boxes",
          [](const Communicator& ranks, const Dims& lower, const Dims& upper) {
            return Distribution::boxes(ranks, {lower, upper});
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("shape", &Distribution::shape)
      .def("local_shape", &Distribution::local_shape)
      .def("permuted", &Distribution::permuted)
      .def("indices", [](const Distribution& distribution, int rank) {
        std::vector<Dims> all;
        for (const auto& [begin, end, origin, block, period] : distribution.indices(rank))
          all.push_back({begin, end, origin, block, period});
        return all;
      });
}

}  // namespace

void bind_distributed(nb::module_& module) {
  bind_communicator(module);
  bind_distribution(module);
  bind_distributed_plans(module);
  bind_distributed_solvers(module);
}

}  // namespace gnomon::python
