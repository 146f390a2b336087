#include "fft/fftw_library.hpp"

#include <limits>

#include "core/format.hpp"
#include "core/thread_pool.hpp"

namespace gnomon::fft::fftw {
namespace {

// Plans that the program makes with FFTW itself come here too, and keep the threads that they asked for.
thread_local int thread_limit = std::numeric_limits<int>::max();

void run_on_our_threads(void* (*work)(char*), char* jobs, std::size_t job_bytes, int count, void* /*data*/) {
  parallel_for(std::min(count, thread_limit), count, 1, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t job = begin; job < end; ++job) work(jobs + static_cast<std::size_t>(job) * job_bytes);
  });
}

/// FFTW keeps each precision in a file of its own.
Library single_precision_of(const Library& library) {
  if (library.find<void()>("fftwf_plan_guru64_dft") != nullptr) return library;
  const std::optional<Library> single = library.sibling("libfftw3f.so.3");
  if (!single) fail<LibraryError>("{} has no libfftw3f.so.3 beside it", library.path());
  return *single;
}

std::string check(const Library& library) {
  static_cast<void>(single_precision_of(library));
  const char* version = library.find<const char>("fftw_version");
  return version != nullptr ? version : "3";
}

Interface bind(const Library& library, const std::string& prefix, const std::string& threads_file) {
  Interface functions{library.get<ComplexPlanner>(prefix + "_plan_guru64_dft"),
                      library.get<RealPlanner>(prefix + "_plan_guru64_dft_r2c"),
                      library.get<RealPlanner>(prefix + "_plan_guru64_dft_c2r"),
                      library.get<Executor>(prefix + "_execute_dft"),
                      library.get<Executor>(prefix + "_execute_dft_r2c"),
                      library.get<Executor>(prefix + "_execute_dft_c2r"),
                      library.get<void(void*)>(prefix + "_destroy_plan")};
  // FFTW's own threads do not survive a fork. From 3.3.9 on it takes ours.
  const Library threads = threads_file.empty() ? library : library.sibling(threads_file).value_or(library);
  auto* const set_loop = threads.find<void(ParallelLoop*, void*)>(prefix + "_threads_set_callback");
  if (set_loop != nullptr && threads.get<int()>(prefix + "_init_threads")() != 0) {
    set_loop(run_on_our_threads, nullptr);
    // Our lock cannot know of plans that the program makes for itself.
    threads.get<void()>(prefix + "_make_planner_thread_safe")();
    functions.set_planner_threads = threads.get<void(int)>(prefix + "_plan_with_nthreads");
    functions.planner_threads = threads.get<int()>(prefix + "_planner_nthreads");
  }
  return functions;
}

Installation open() {
  const Library library = Library::open({
      .name = "FFTW",
      .variable = "GNOMON_FFTW_LIBRARY",
      .files = {"libfftw3.so.3", "libnvpl_fftw.so.0", "libmkl_rt.so.3", "libmkl_rt.so.2"},
      .package_folders = {"nvpl/lib", "../.."},
      .symbol = "fftw_plan_guru64_dft",
      .check = check,
      .advice = "FFTW 3.3, MKL and NVPL work: apt install libfftw3-double3 libfftw3-single3, or conda install fftw. "
                "Without one, the built-in provider runs transforms on the CPU.",
  });
  const bool is_fftw_itself = library.version().starts_with("fftw-");
  const auto threads_file = [&](const char* name) { return is_fftw_itself ? name : ""; };
  return {library, is_fftw_itself, bind(single_precision_of(library), "fftwf", threads_file("libfftw3f_threads.so.3")),
          bind(library, "fftw", threads_file("libfftw3_threads.so.3"))};
}

}  // namespace

const Installation& installation() {
  static const auto* const opened = new Installation(open());
  return *opened;
}

void limit_threads(int threads) { thread_limit = threads; }

}  // namespace gnomon::fft::fftw
