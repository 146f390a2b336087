#include <gnomon/context.hpp>

#include "core/memory.hpp"
#include "cuda/device.hpp"

namespace gnomon {

const std::shared_ptr<MemoryPool>& default_pool(Device device) {
  if (device.is_cpu()) return host_pool();
  static_cast<void>(gpu_properties(device.index()));
  static const auto* const pools = [] {
    auto* made = new std::vector<std::shared_ptr<MemoryPool>>;
    for (int index = 0; index < gpu_count(); ++index) {
      made->push_back(std::make_shared<MemoryPool>(cuda::make_stream_ordered_allocator(Device::cuda(index))));
    }
    return made;
  }();
  return pools->at(static_cast<std::size_t>(device.index()));
}

Context Context::cuda(int index, Stream stream) {
  const Device device = Device::cuda(index);
  return {device, stream, 0, default_pool(device)};
}

Context Context::on(Device device) { return device.is_cpu() ? cpu() : cuda(device.index()); }

void Context::synchronize() const {
  if (device_.is_cpu()) return;
  const cuda::DeviceScope scope(device_);
  cuda::synchronize(*this);
}

}  // namespace gnomon
