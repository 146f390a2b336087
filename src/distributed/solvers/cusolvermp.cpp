#include <gnomon/layout.hpp>

#include "core/format.hpp"
#include "cuda/device.hpp"
#include "distributed/exchange.hpp"
#include "distributed/solvers/cusolvermp_library.hpp"
#include "distributed/solvers/provider.hpp"

namespace gnomon::distributed {
namespace {

constexpr int internal_error = 7;
constexpr const char* advice =
    "Version 0.8 or a later 0 works: pip install nvidia-cusolvermp-cu13, or -cu12 for CUDA 12.";

/// A function that is missing would end the process when it is first called.
std::string checked_nccl(const Library& library) {
  const bool is_newer = library.find<void()>("cublasMpCreate") != nullptr;
  if (is_newer && library.find<void()>("ncclCommQueryProperties") == nullptr)
    fail<LibraryError>("{} is version 0.9 or later, which needs NCCL 2.29; update that, or use 0.8", library.path());
  return is_newer ? "0.9 or later" : "0.8";
}

const mp::Interface& api() {
  static const auto* const opened = new mp::Interface{Library::open({
      .name = "cuSOLVERMp",
      .variable = "GNOMON_CUSOLVERMP_LIBRARY",
      .files = {"libcusolverMp.so.0"},
      .package_folders = {"nvidia/cu13/lib", "nvidia/cu12/lib"},
      // Those before 0.8 lack it. Only a handle tells the version.
      .symbol = "cusolverMpOrgqr",
      .check = checked_nccl,
      .advice = advice,
  })};
  return *opened;
}

void check(int status, const char* name) {
  if (status == 2) fail<MemoryError>("cusolverMp{} could not allocate what it needs", name);
  if (status != 0)
    fail<LibraryError>("cusolverMp{} failed with status {}; CUSOLVERMP_LOG_LEVEL=1 says why", name, status);
}

int type_of(Dtype dtype) {
  const bool is_single = real_dtype(dtype) == Dtype::float32;
  return is_complex(dtype) ? (is_single ? mp::complex32 : mp::complex64) : (is_single ? mp::real32 : mp::real64);
}

struct MpMatrix {
  void* data;
  std::shared_ptr<void> descriptor;
};

auto spread(const MpMatrix& whole) { return std::tuple(whole.data, 1, 1, whole.descriptor.get()); }
template <class Plain>
auto spread(const Plain& plain) {
  return std::tuple(plain);
}
template <class... Arguments>
auto listed(const Arguments&... arguments) {
  return std::tuple_cat(spread(arguments)...);
}

class Cusolvermp final : public Provider {
 public:
  Cusolvermp(Work& work, const Tiling& tiling) : device_(work.ranks.device()) {
    void* const nccl = work.ranks.group().nccl_communicator();
    const cuda::DeviceScope scope(device_);
    work.together([&] {
      if (nccl == nullptr) {
        fail<ValueError>(
            "cuSOLVERMp needs NCCL, and so a GPU for each rank, but this communicator's data goes by its transport");
      }
      void* made = nullptr;
      stream_.emplace();
      check(api().Create(&made, device_.index(), stream_->handle()), "Create");
      handle_.reset(made, api().Destroy);
      check(api().GetVersion(made, &version_), "GetVersion");
      if (version_ < 800 || version_ >= 10000) fail<LibraryError>("cuSOLVERMp is version {}. {}", version_, advice);
    });
    work.together([&] {
      void* made = nullptr;
      check(api().CreateDeviceGrid(handle_.get(), &made, nccl, tiling.rows, tiling.columns,
                                   tiling.column_major ? mp::by_columns : mp::by_rows),
            "CreateDeviceGrid");
      grid_.reset(made, api().DestroyGrid);
    });
  }
  Cusolvermp(const Cusolvermp&) = delete;
  Cusolvermp& operator=(const Cusolvermp&) = delete;
  ~Cusolvermp() override {
    // At the end of a process the driver may be gone.
    Attempt()([&] {
      const cuda::DeviceScope scope(device_);
      grid_.reset();
      handle_.reset();
      stream_.reset();
    });
  }

#define GNOMON_CALL(name, ...) \
  call(work, a, #name, api().name##_bufferSize, listed(__VA_ARGS__), api().name, listed(__VA_ARGS__))

  Array lu(Work& work, const Tiles& a) override {
    Array pivots = work.matrix(Dtype::int64, a.local.shape()[0] + a.tiling.block, 1);
    const MpMatrix matrix = of(work, a);
    GNOMON_CALL(Getrf, a.rows(), a.columns(), matrix, pivots.data());
    return pivots;
  }

  void solve_lu(Work& work, const Tiles& a, const Array& pivots, bool adjoint, const Tiles& x) override {
    if (adjoint) fail<ValueError>("{}: cuSOLVERMp's LU does not solve for the transpose; factor that", work.operation);
    const std::array both{of(work, a), of(work, x)};
    GNOMON_CALL(Getrs, mp::plain, a.rows(), x.columns(), both[0], pivots.data(), both[1]);
  }

  int cholesky(Work& work, const Tiles& a) override {
    const MpMatrix matrix = of(work, a);
    return GNOMON_CALL(Potrf, mp::lower, a.rows(), matrix);
  }

  void solve_cholesky(Work& work, const Tiles& a, const Tiles& x) override {
    const std::array both{of(work, a), of(work, x)};
    GNOMON_CALL(Potrs, mp::lower, a.rows(), x.columns(), both[0], both[1]);
  }

  Array qr(Work& work, const Tiles& a) override {
    Array scales = work.matrix(a.dtype(), a.columns() + a.tiling.block, 1);
    const MpMatrix matrix = of(work, a);
    call(work, a, "Geqrf", api().Geqrf_bufferSize, listed(a.rows(), a.columns(), matrix), api().Geqrf,
         listed(a.rows(), a.columns(), matrix, scales.data()));
    return scales;
  }

  void multiply_by_q(Work& work, const Tiles& a, const Array& scales, bool adjoint, const Tiles& x) override {
    const std::array both{of(work, a), of(work, x)};
    const mp::Operation form = !adjoint ? mp::plain : is_complex(a.dtype()) ? mp::conjugate_transpose : mp::transpose;
    GNOMON_CALL(Ormqr, mp::left, form, x.rows(), x.columns(), a.columns(), both[0], scales.data(), both[1]);
  }

  void form_q(Work& work, const Tiles& a, const Array& scales) override {
    const std::int64_t count = std::min(a.rows(), a.columns());
    const MpMatrix matrix = of(work, a);
    GNOMON_CALL(Orgqr, a.rows(), count, count, matrix, scales.data());
  }

  void reduce_pencil(Work& work, const Tiles& a, const Tiles& l) override {
    const std::array both{of(work, a), of(work, l)};
    call(work, a, "Sygst", api().Sygst_bufferSize,
         listed(mp::first_pencil, mp::lower, a.rows(), 1, 1, both[0].descriptor.get(), 1, 1, both[1].descriptor.get()),
         api().Sygst, listed(mp::first_pencil, mp::lower, a.rows(), both[0], both[1]));
  }

  bool eigh(Work& work, const Tiles& a, const View& values, const Tiles* vectors) override {
    if (vectors == nullptr && version_ < 900) {
      const Tiles unwanted(work, a.tiling, a.dtype(), a.distribution.shape());
      return eigh(work, a, values, &unwanted);
    }
    const std::array both{of(work, a), of(work, vectors != nullptr ? *vectors : a)};
    std::string job = vectors != nullptr ? "V" : "N";
    return GNOMON_CALL(Syevd, job.data(), mp::lower, a.rows(), both[0], values.data(), both[1]) == 0;
  }
#undef GNOMON_CALL

 private:
  MpMatrix of(Work& work, const Tiles& a) const {
    MpMatrix matrix{a.local.data(), {}};
    work.step([&] {
      void* made = nullptr;
      check(api().CreateMatrixDesc(&made, grid_.get(), type_of(a.dtype()), a.rows(), a.columns(), a.tiling.block,
                                   a.tiling.block, 0, 0, a.pitch()),
            "CreateMatrixDesc");
      matrix.descriptor.reset(made, api().DestroyMatrixDesc);
    });
    return matrix;
  }

  /// Waits for the routine, and returns its status, which is not negative.
  int call(Work& work, const Tiles& a, const char* name, auto* query, const auto& of_query, auto* routine,
           const auto& of_routine) const {
    const cuda::DeviceScope scope(device_);
    const auto run = [&](auto* function, const auto& own, auto... rest) {
      return std::apply([&](auto... each) { return function(handle_.get(), each..., type_of(a.dtype()), rest...); },
                        own);
    };
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    Array workspace;
    Array host_workspace;
    Array status;
    work.settle();
    work.together([&] {
      check(run(query, of_query, &on_device, &on_host), name);
      workspace = scratch(work.context, on_device + 1);
      host_workspace = scratch(Context::cpu(1), on_host + 1);
      status = zeros(work.context, Dtype::int32, {});
    });
    int info = 0;
    work.together([&] {
      cuda::order_after(stream_->handle(), work.context.stream());
      const int outcome =
          run(routine, of_routine, workspace.data(), on_device, host_workspace.data(), on_host, status.data<int>());
      cuda::order_after(work.context.stream(), stream_->handle());
      copy(work.context, status, view(&info, {}));
      // Version 0.8 takes a pivot that is not positive for an error of its own.
      if (outcome != internal_error || info <= 0) check(outcome, name);
      if (info < 0) fail<LibraryError>("cusolverMp{} refused its argument {}", name, -info);
    });
    return info;
  }

  Device device_;
  int version_ = 0;
  /// Some versions refuse the default stream.
  std::optional<cuda::SideStream> stream_;
  std::shared_ptr<void> handle_;
  std::shared_ptr<void> grid_;
};

}  // namespace

Provider& cusolvermp(Work& work, const Tiling& tiling) {
  std::shared_ptr<void>& kept =
      work.ranks.group().kept(text("cuSOLVERMp {} {} {}", tiling.rows, tiling.columns, tiling.column_major));
  if (!kept) kept = std::make_shared<Cusolvermp>(work, tiling);
  return *static_cast<Cusolvermp*>(kept.get());
}

}  // namespace gnomon::distributed
