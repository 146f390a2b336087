#include <limits>

#include "core/cache.hpp"
#include "core/log.hpp"
#include "core/os.hpp"
#include "cuda/device.hpp"
#include "cuda/driver.hpp"
#include "cuda/jit.hpp"

namespace gnomon::cuda {
namespace {

std::string cubin_for(Device device, const KernelSource& source) {
  const GpuProperties& gpu = gpu_properties(device.index());
  if (source.shared_bytes > gpu.shared_bytes_per_block) {
    fail<DeviceError>("{} needs {} bytes of shared memory, but {} gives a block {}", source.name, source.shared_bytes,
                      device, gpu.shared_bytes_per_block);
  }
  return compile_to_cubin(source, gpu.architecture);
}

KernelLimits limits_of(CUfunction function, const GpuProperties& gpu) {
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function), "cuFuncGetAttribute");
    return value;
  };
  const auto static_bytes = static_cast<std::size_t>(attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
  return {.threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .shared_bytes = gpu.shared_bytes_per_block - static_bytes,
          .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .local_bytes = static_cast<std::size_t>(attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES))};
}

CacheKey key_of(Device device, const KernelSource& source) {
  CacheKey key("kernel", device.index(), source.name, source.code, source.shared_bytes, source.cooperates);
  for (const std::string& object : source.linked) key.add(object);
  return key;
}

}  // namespace

std::shared_ptr<const Kernel> Kernel::load(Device device, const KernelSource& source) {
  return cached<Kernel>(key_of(device, source),
                        [&] { return std::make_shared<Kernel>(device, cubin_for(device, source), source); });
}

PendingKernel Kernel::load_later(Device device, const KernelSource& source) {
  const auto policy = detail::find_cached(key_of(device, source)) ? std::launch::deferred : std::launch::async;
  return std::async(std::launch::deferred, [device, kept = std::make_unique<KernelSource>(source),
                                            compiling = std::async(policy, cubin_for, device, source)]() mutable {
    // The future outlives the call, and need not hold the text.
    const auto own = std::move(kept);
    auto cubin = std::move(compiling);
    return cached<Kernel>(key_of(device, *own), [&] { return std::make_shared<Kernel>(device, cubin.get(), *own); });
  });
}

std::unique_lock<std::mutex> turn_to_load_code() {
  static const bool is_sanitized = os::environment("NV_SANITIZER_INJECTION_PORT_BASE").has_value();
  static std::mutex mutex;
  return is_sanitized ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
}

Kernel::Kernel(Device device, const std::string& cubin, const KernelSource& source)
    : Kernel(device, cubin, source.name) {
  shared_bytes_ = source.shared_bytes;
  cooperates_ = source.cooperates;
}

Kernel::Kernel(Device device, const std::string& cubin, const std::string& symbol)
    : device_(device), footprint_((std::size_t{64} << 10) + 4 * cubin.size()) {
  const SetupScope scope(device);
  const auto turn = turn_to_load_code();
  check(driver().cuModuleLoadData(&module_, cubin.data()), "cuModuleLoadData");
  try {
    check(driver().cuModuleGetFunction(&function_, module_, symbol.c_str()), "cuModuleGetFunction");
    limits_ = limits_of(function_, gpu_properties(device.index()));
    check(driver().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      static_cast<int>(limits_.shared_bytes)),
          "cuFuncSetAttribute");
  } catch (...) {
    driver().cuModuleUnload(module_);
    throw;
  }
}

Kernel::~Kernel() {
  try {
    const SetupScope scope(device_);
    const auto turn = turn_to_load_code();
    check(driver().cuModuleUnload(module_), "cuModuleUnload");  // It waits for launches still queued.
  } catch (const Error& error) {
    log(LogLevel::debug, "{}", error.what());
  }
}

void Kernel::launch(const Context& context, std::int64_t blocks, int threads,
                    std::initializer_list<const void*> arguments) const {
  if (blocks > std::numeric_limits<int>::max()) {
    fail<ValueError>("the work needs {} blocks of threads, past the limit of 2^31 - 1", blocks);
  }
  launch(context,
         {{static_cast<unsigned>(blocks), 1, 1}, {static_cast<unsigned>(threads), 1, 1}, shared_bytes_, cooperates_},
         arguments.begin());
}

void Kernel::launch(const Context& context, const LaunchShape& shape, const void* const* arguments) const {
  const auto start = [&](auto* call, auto... last) {
    return call(function_, shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0], shape.block[1], shape.block[2],
                static_cast<unsigned>(shape.shared_bytes), context.stream(), const_cast<void**>(arguments), last...);
  };
  check(shape.cooperates ? start(driver().cuLaunchCooperativeKernel) : start(driver().cuLaunchKernel, nullptr),
        "cuLaunchKernel");
}

}  // namespace gnomon::cuda
