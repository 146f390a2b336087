#include <mutex>

#include "cuda/device.hpp"
#include "cuda/driver.hpp"

namespace gnomon::cuda {
namespace {

struct IdleWords {
  std::mutex mutex;
  std::vector<int*> words;
};

IdleWords& idle() {
  static auto* const all = new IdleWords;
  return *all;
}

}  // namespace

HostFlag::HostFlag(Device device) {
  const std::lock_guard lock(idle().mutex);
  std::vector<int*>& words = idle().words;
  if (words.empty()) {
    constexpr std::size_t count = 1024;
    const SetupScope scope(device);
    void* page = nullptr;
    check(driver().cuMemHostAlloc(&page, count * sizeof(int), CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
          "cuMemHostAlloc");
    // With room for every word, giving one back cannot fail.
    words.reserve(words.capacity() + count);
    for (std::size_t i = 0; i < count; ++i) words.push_back(static_cast<int*>(page) + i);
  }
  word_ = words.back();
  words.pop_back();
  *word_ = 0;
}

HostFlag::~HostFlag() {
  const std::lock_guard lock(idle().mutex);
  idle().words.push_back(word_);
}

}  // namespace gnomon::cuda
