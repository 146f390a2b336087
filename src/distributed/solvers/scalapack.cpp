#include "core/geometry.hpp"
#include "distributed/solvers/mpi_library.hpp"
#include "distributed/solvers/provider.hpp"

namespace gnomon::distributed {
namespace {

const Library& library() {
  static const auto* const opened = new Library(Library::open({
      .name = "ScaLAPACK",
      .variable = "GNOMON_SCALAPACK_LIBRARY",
      .files = {"libscalapack-openmpi.so.2.2", "libscalapack-mpich.so.2.2", "libscalapack.so.2.2", "libscalapack.so.2",
                "libscalapack-openmpi.so", "libscalapack-mpich.so", "libscalapack.so"},
      .package_folders = {},
      .symbol = "pdgetrf_",
      .check = require_running_mpi,
      .advice = "ScaLAPACK 2 works, with 32-bit integers: apt install libscalapack-openmpi-dev libopenblas0.",
  }));
  return *opened;
}

/// Its queries of workspace ask for too little where a matrix has few blocks, so these are upper bounds.
struct Room {
  Room(const Tiling& tiling, const Dims& shape) {
    const auto most = [&](std::int64_t extent, int parts) {
      return static_cast<double>(divide_up(divide_up(extent, tiling.block), parts) * tiling.block);
    };
    const double rows = most(shape[0], tiling.rows);
    const double columns = most(shape[1], tiling.columns);
    const auto block = static_cast<double>(tiling.block);
    share = rows * columns;
    panels = (rows + columns + 3 * block) * block + 10 * static_cast<double>(shape[1] + tiling.columns) + 16;
  }

  double share;
  /// With room for a few vectors.
  double panels;
};

/// Fortran's arguments, which all go by address.
struct ScalapackMatrix {
  void* data;
  std::array<int, 9> description;
  int rows = description[2];
  int columns = description[3];
};
struct Workspace {
  Array array;
  int length;
};
constexpr int one = 1;

auto addresses(const ScalapackMatrix& whole) { return std::tuple(whole.data, &one, &one, whole.description.data()); }
auto addresses(const Workspace& room) { return std::tuple(room.array.data(), &room.length); }
auto addresses(const int& number) { return std::tuple(&number); }
auto addresses(const void* address) { return std::tuple(address); }

class Scalapack final : public Provider {
 public:
  Scalapack(int handle, const Tiling& tiling) : grid_(handle) {
    library().get<void(int*, const char*, const int*, const int*)>("blacs_gridinit_")(
        &grid_, tiling.column_major ? "C" : "R", &tiling.rows, &tiling.columns);
  }
  Scalapack(const Scalapack&) = delete;
  Scalapack& operator=(const Scalapack&) = delete;
  ~Scalapack() override {
    if (auto* leave = library().find<void(int*)>("blacs_gridexit_"); has_running_mpi(library())) leave(&grid_);
  }

  Array lu(Work& work, const Tiles& a) override {
    Array pivots = work.matrix(Dtype::int32, a.local.shape()[0] + a.tiling.block, 1);
    call(work, a, "getrf", "getrf", of(a).rows, of(a).columns, of(a), pivots.data());
    return pivots;
  }

  void solve_lu(Work& work, const Tiles& a, const Array& pivots, bool adjoint, const Tiles& x) override {
    call(work, a, "getrs", "getrs", form(a, adjoint), of(a).rows, of(x).columns, of(a), pivots.data(), of(x));
  }

  int cholesky(Work& work, const Tiles& a) override { return call(work, a, "potrf", "potrf", "L", of(a).rows, of(a)); }

  void solve_cholesky(Work& work, const Tiles& a, const Tiles& x) override {
    call(work, a, "potrs", "potrs", "L", of(a).rows, of(x).columns, of(a), of(x));
  }

  Array qr(Work& work, const Tiles& a) override {
    Array scales = work.matrix(a.dtype(), a.local.shape()[1] + a.tiling.block, 1);
    call(work, a, "geqrf", "geqrf", of(a).rows, of(a).columns, of(a), scales.data(), room(work, a, a.dtype()));
    return scales;
  }

  void multiply_by_q(Work& work, const Tiles& a, const Array& scales, bool adjoint, const Tiles& x) override {
    call(work, a, "ormqr", "unmqr", "L", form(a, adjoint), of(x).rows, of(x).columns, of(a).columns, of(a),
         scales.data(), of(x), room(work, x, a.dtype()));
  }

  void form_q(Work& work, const Tiles& a, const Array& scales) override {
    const int count = std::min(of(a).rows, of(a).columns);
    call(work, a, "orgqr", "ungqr", of(a).rows, count, count, of(a), scales.data(), room(work, a, a.dtype()));
  }

  void reduce_pencil(Work& work, const Tiles& a, const Tiles& l) override {
    double always_one = 1;
    call(work, a, "sygst", "hegst", one, "L", of(a).rows, of(a), of(l), &always_one);
  }

  bool eigh(Work& work, const Tiles& a, const View& values, const Tiles* vectors) override {
    const auto run = [&](const char* real, const char* complex, const auto&... workspaces) {
      return call(work, a, real, complex, vectors != nullptr ? "V" : "N", "L", of(a).rows, of(a), values.data(),
                  of(vectors != nullptr ? *vectors : a), workspaces...) == 0;
    };
    const bool is_real = !is_complex(a.dtype());
    const Workspace reals = room(work, a, values.dtype(), vectors == nullptr ? 0 : is_real ? 2 : 3);
    const Workspace second = room(work, a, is_real ? Dtype::int32 : a.dtype());
    if (vectors == nullptr) return is_real ? run("syev", "", reals) : run("", "heev", second, reals);
    return is_real ? run("syevd", "", reals, second) : run("", "heevd", second, reals, room(work, a, Dtype::int32));
  }

 private:
  [[nodiscard]] ScalapackMatrix of(const Tiles& a) const {
    const auto narrow = [](std::int64_t number) { return static_cast<int>(number); };
    const int block = narrow(a.tiling.block);
    return {a.local.data(), {1, grid_, narrow(a.rows()), narrow(a.columns()), block, block, 0, 0, narrow(a.pitch())}};
  }

  static const char* form(const Tiles& a, bool adjoint) { return !adjoint ? "N" : is_complex(a.dtype()) ? "C" : "T"; }

  static Workspace room(Work& work, const Tiles& a, Dtype dtype, int shares = 0) {
    const Room sizes(a.tiling, a.distribution.shape());
    const auto length = static_cast<int>(shares * sizes.share + sizes.panels);
    return {work.matrix(dtype, length, 1), length};
  }

  /// Returns its INFO, which is not negative.
  template <class... Arguments>
  static int call(Work& work, const Tiles& a, const char* real, const char* complex, const Arguments&... arguments) {
    const std::string name = text("p{}{}_", letter_of(a.dtype()), is_complex(a.dtype()) ? complex : real);
    void* routine = nullptr;
    work.together([&] { routine = library().get<void>(name); });
    const BlasThreads threads(library(), work.context);
    int info = 0;
    std::apply(
        [&](auto... each) {
          // The last two are the lengths of its letters, if it has any.
          reinterpret_cast<void (*)(decltype(each)..., int*, std::size_t, std::size_t)>(routine)(each..., &info, 1, 1);
        },
        std::tuple_cat(addresses(arguments)...));
    work.together([&] {
      if (info < 0) fail<LibraryError>("ScaLAPACK's {} refused its argument {}", name, -info);
    });
    return info;
  }

  int grid_;
};

}  // namespace

void require_within_scalapack(const Work& work, const Tiling& tiling, const Dims& shape, int copies) {
  const Room sizes(tiling, shape);
  if (const double most = copies * sizes.share + sizes.panels; std::max<double>(most, shape[0]) >= 0x1p31 - 0x1p22) {
    fail<ValueError>(
        "{}: a matrix of {} takes arrays of {:.2e} elements on a rank, but ScaLAPACK's 32-bit indices allow fewer than "
        "2^31 - 2^22; use more ranks",
        work.operation, shape, std::max<double>(most, shape[0]));
  }
}

Provider& scalapack(Work& work, const Tiling& tiling) {
  std::shared_ptr<void>& kept =
      work.ranks.group().kept(text("ScaLAPACK {} {} {}", tiling.rows, tiling.columns, tiling.column_major));
  if (!kept) {
    int handle = 0;
    work.together([&] {
      handle = mpi_handle_for("ScaLAPACK", work.ranks);
      library();
    });
    kept = std::make_shared<Scalapack>(handle, tiling);
  }
  return *static_cast<Scalapack*>(kept.get());
}

}  // namespace gnomon::distributed
