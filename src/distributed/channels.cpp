// Messages through the transport.

#include <algorithm>
#include <utility>

#include "cuda/device.hpp"
#include "cuda/transfers.hpp"
#include "distributed/group.hpp"

namespace gnomon::distributed {
namespace {

class Direct final : public Channel {
 public:
  explicit Direct(Transport& transport) : transport_(transport) {}

  Transport::Wait start(const Context& context, std::span<const Message> sends,
                        std::span<const Message> receives) override {
    context.synchronize();
    return transport_.start(sends, receives);
  }

 private:
  Transport& transport_;
};

class Staged final : public Channel {
 public:
  explicit Staged(Transport& transport) : transport_(transport) {}

  Transport::Wait start(const Context& context, std::span<const Message> sends,
                        std::span<const Message> receives) override {
    std::vector<Message> staged(sends.begin(), sends.end());
    staged.insert(staged.end(), receives.begin(), receives.end());
    std::size_t total = 0;
    for (const Message& message : staged) total += message.bytes;
    const cuda::DeviceScope scope(context.device());
    const std::shared_ptr<Buffer> buffer = lease(total);
    auto* next = static_cast<std::byte*>(buffer->memory.get());
    for (Message& message : staged) message.data = std::exchange(next, next + message.bytes);

    for (std::size_t i = 0; i < sends.size(); ++i)
      cuda::copy_bytes(context, staged[i].data, sends[i].data, sends[i].bytes);
    cuda::synchronize(context);
    const std::span<const Message> arrivals = std::span(staged).subspan(sends.size());
    return [wait = transport_.start(std::span(staged).first(sends.size()), arrivals), buffer, context,
            from = std::vector(arrivals.begin(), arrivals.end()), to = std::vector(receives.begin(), receives.end())] {
      wait();
      const cuda::DeviceScope again(context.device());
      for (std::size_t i = 0; i < to.size(); ++i) cuda::copy_bytes(context, to[i].data, from[i].data, to[i].bytes);
      cuda::synchronize(context);
    };
  }

 private:
  struct Buffer {
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
  };

  /// Pinning takes longer than copying, so the buffers are kept. One that only this channel holds is idle.
  std::shared_ptr<Buffer> lease(std::size_t bytes) {
    const auto idle = std::ranges::find(buffers_, 1, &std::shared_ptr<Buffer>::use_count);
    const std::shared_ptr<Buffer>& buffer = idle != buffers_.end() ? *idle : buffers_.emplace_back(new Buffer);
    if (buffer->bytes < bytes) {
      *buffer = {};
      *buffer = {cuda::allocate_pinned(bytes), bytes};
    }
    return buffer;
  }

  Transport& transport_;
  std::vector<std::shared_ptr<Buffer>> buffers_;
};

}  // namespace

std::unique_ptr<Channel> direct_channel(Transport& transport) { return std::make_unique<Direct>(transport); }
std::unique_ptr<Channel> staged_channel(Transport& transport) { return std::make_unique<Staged>(transport); }

}  // namespace gnomon::distributed
