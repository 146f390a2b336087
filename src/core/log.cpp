#include "core/log.hpp"

#include <atomic>
#include <cstdio>
#include <memory>
#include <utility>

#include "core/os.hpp"

namespace gnomon {
namespace {

class Channel {
 public:
  explicit Channel(const char* prefix) : prefix_(prefix) {}

  MessageHandler replace(MessageHandler handler) {
    auto other = std::make_shared<const MessageHandler>(std::move(handler));
    std::unique_lock lock(mutex_);
    handler_.swap(other);
    lock.unlock();
    return *other;
  }

  void send(std::string_view message) {
    std::unique_lock lock(mutex_);
    const auto handler = handler_;
    lock.unlock();
    if (*handler) {
      (*handler)(message);
    } else {
      static_cast<void>(std::fputs(text("{}{}\n", prefix_, message).c_str(), stderr));
    }
  }

 private:
  const char* prefix_;
  os::ForkSafeMutex mutex_;
  // Shared, so that none of the user's code, not even a copy constructor, runs under the lock.
  std::shared_ptr<const MessageHandler> handler_ = std::make_shared<const MessageHandler>();
};

Channel& log_channel() {
  static auto* const channel = new Channel("gnomon: ");
  return *channel;
}
[[maybe_unused]] const auto& log_channel_at_load = log_channel();

Channel& warning_channel() {
  static auto* const channel = new Channel("gnomon: warning: ");
  return *channel;
}
[[maybe_unused]] const auto& warning_channel_at_load = warning_channel();

std::atomic<LogLevel>& current_level() {
  static std::atomic<LogLevel> level = [] {
    const std::string name = os::environment("GNOMON_LOG").value_or("off");
    return name == "debug" ? LogLevel::debug : name == "off" || name == "0" ? LogLevel::off : LogLevel::info;
  }();
  return level;
}

}  // namespace

void set_log_level(LogLevel level) { current_level() = level; }
bool is_logged(LogLevel level) { return level <= current_level().load(std::memory_order_relaxed); }
MessageHandler set_log_handler(MessageHandler handler) { return log_channel().replace(std::move(handler)); }
MessageHandler set_warning_handler(MessageHandler handler) { return warning_channel().replace(std::move(handler)); }
void write_log(std::string_view message) { log_channel().send(message); }
void warn(std::string_view message) { warning_channel().send(message); }

}  // namespace gnomon
