#include "distributed/group.hpp"

#include <algorithm>
#include <cstring>

#include "core/log.hpp"
#include "cuda/transfers.hpp"

namespace gnomon::distributed {
namespace {

/// The classes of exception that cross between ranks, each by its place here. A last one stands for all others.
template <class... Errors>
struct Classes {
  static std::uint32_t of(const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return 0;
    const std::array matches{(dynamic_cast<const Errors*>(&error) != nullptr)...};
    return static_cast<std::uint32_t>(std::ranges::find(matches, true) - matches.begin());
  }
  [[noreturn]] static void raise(std::uint32_t place, const std::string& message) {
    ((place-- == 0 ? throw Errors(message) : void()), ...);
    throw Error(message);
  }
};
using Crossing = Classes<MemoryError, ValueError, TypeError, NumericalError, LibraryError, DeviceError, Cancelled>;

struct Verdict {
  std::uint64_t digest;
  std::uint32_t length;
  std::uint32_t error_class;
};
constexpr std::uint32_t no_error = UINT32_MAX;
constexpr std::size_t longest_text = 2000;

std::pair<std::uint32_t, std::string> describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return {Crossing::of(error), error.what()};
  } catch (...) {
    return {no_error - 1, "an exception of an unknown class"};
  }
}

/// The first of the clauses, which end in semicolons, in which a text differs from another.
std::string_view first_difference(std::string_view own, std::string_view other) {
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(own, other).in1 - own.begin());
  const std::size_t previous = own.substr(0, at).rfind("; ");
  own.remove_prefix(previous == std::string_view::npos ? 0 : previous + 2);
  return own.empty() ? "nothing more" : own.substr(0, own.find("; "));
}

std::vector<Message> in_parts(std::span<const Message> messages, std::size_t largest) {
  std::vector<Message> parts;
  for (const auto& [peer, data, bytes] : messages) {
    for (std::size_t done = 0; done < bytes; done += largest)
      parts.push_back({peer, static_cast<std::byte*>(data) + done, std::min(largest, bytes - done)});
  }
  return parts;
}

Transport& required(const std::shared_ptr<Transport>& transport) {
  if (!transport) throw ValueError("Communicator: the transport is null");
  return *transport;
}

}  // namespace

std::uint64_t digest(std::string_view bytes) {
  std::uint64_t state = 0xcbf29ce484222325;  // FNV-1a
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return state;
}

Group::Group(std::shared_ptr<Transport> transport, Device device, const CommunicatorOptions& options)
    : transport_(std::move(transport)),
      rank_(required(transport_).rank()),
      size_(transport_->size()),
      device_(device),
      options_(options) {
  Attempt attempt;
  attempt([&] {
    if (options.max_message_bytes < 1 || options.max_message_bytes > CommunicatorOptions{}.max_message_bytes)
      fail<ValueError>("max_message_bytes is {}; expected 1 to 2^30", options.max_message_bytes);
    if (options.backend == Backend::nccl && device.is_cpu()) fail<ValueError>("NCCL needs a GPU, not the CPU");
    Context::on(device);
  });
  attempt.settle(*this, "Communicator");
  settle("Communicator", nullptr,
         text("the device is a {}; the backend is {}; max_message_bytes is {}; sends_to_itself is {}",
              device.is_cpu() ? "CPU" : "GPU", static_cast<int>(options.backend), options.max_message_bytes,
              options.sends_to_itself));
  open_channel();
}

void Group::open_channel() {
  if (device_.is_cuda() && options_.backend != Backend::transport) {
    try {
      Attempt attempt;
      cuda::Uuid own{};
      attempt([&] { own = cuda::uuid_of(device_); });
      const std::vector<cuda::Uuid> gpus = one_from_each(own);
      attempt([&] {
        if (const auto first = std::ranges::find(gpus, own) - gpus.begin(); first != rank_)
          fail<ValueError>("NCCL needs a GPU for each rank, but this one shares rank {}'s", first);
        load_nccl();
      });
      attempt.settle(*this, "Communicator");
      channel_ = nccl_channel(*this);
      options_.backend = Backend::nccl;
      return;
    } catch (const Error& error) {
      if (options_.backend == Backend::nccl) throw;
      log(LogLevel::info, "{}; going on without NCCL", error.what());
    }
  }
  options_.backend = Backend::transport;
  channel_ = device_.is_cpu() || transport_->reaches_gpus() ? direct_channel(*transport_) : staged_channel(*transport_);
}

void Group::gather_bytes(const void* own, void* all, std::size_t bytes) {
  ++traffic_.agreements;
  if (bytes == 0) return;
  if (size_ == 1) {
    std::memcpy(all, own, bytes);
  } else {
    transport_->all_gather(own, all, bytes);
  }
}

std::vector<std::string> Group::gather_texts(const std::string& own, std::size_t longest) {
  std::string padded = own;
  padded.resize(longest + 1);
  padded.back() = '\0';
  const std::vector<char> all = all_gather(std::span<const char>(padded));
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < all.size(); at += padded.size()) texts.emplace_back(&all[at]);
  return texts;
}

void Group::settle(std::string_view operation, const std::exception_ptr& failure, const std::string& words) {
  const auto [error_class, own] =
      failure ? describe(failure) : std::pair(no_error, text("the call is {}; {}", operation, words));
  const auto length = static_cast<std::uint32_t>(std::min(own.size(), longest_text));
  const std::vector<Verdict> all = one_from_each(Verdict{digest(own), length, error_class});
  const auto has_failed = [](const Verdict& verdict) { return verdict.error_class != no_error; };
  const auto differs = [&](const Verdict& verdict) { return verdict.digest != all[0].digest; };
  const auto failed = static_cast<std::size_t>(std::ranges::find_if(all, has_failed) - all.begin());
  const auto odd = static_cast<std::size_t>(std::ranges::find_if(all, differs) - all.begin());
  if (failed == all.size() && odd == all.size()) return;

  const std::vector<std::string> texts = gather_texts(own, std::ranges::max(all, {}, &Verdict::length).length);
  if (failed == all.size()) {
    fail<ValueError>("{}: the ranks disagree: on rank 0 {}, but on rank {} {}", operation,
                     first_difference(texts[0], texts[odd]), odd, first_difference(texts[odd], texts[0]));
  }
  std::string_view message = texts[failed];
  if (message.starts_with(text("{}: ", operation))) message.remove_prefix(operation.size() + 2);
  const bool is_everywhere = odd == all.size() && size_ > 1;
  Crossing::raise(all[failed].error_class,
                  text("{}: on {}: {}", operation, is_everywhere ? "every rank" : text("rank {}", failed), message));
}

Transport::Wait Group::start(const Context& context, std::span<const Message> sends,
                             std::span<const Message> receives) {
  const std::vector<Message> outgoing = in_parts(sends, options_.max_message_bytes);
  const std::vector<Message> incoming = in_parts(receives, options_.max_message_bytes);
  if (outgoing.empty() && incoming.empty()) return [] {};
  traffic_.messages += outgoing.size();
  for (const Message& message : outgoing) traffic_.bytes += message.bytes;
  return channel_->start(context, outgoing, incoming);
}

Communicator::Communicator(std::shared_ptr<Transport> transport, Device device, const CommunicatorOptions& options)
    : group_(std::make_shared<Group>(std::move(transport), device, options)) {}

int Communicator::rank() const { return group_->rank(); }
int Communicator::size() const { return group_->size(); }
Device Communicator::device() const { return group_->device(); }
Backend Communicator::backend() const { return group_->options().backend; }
Traffic Communicator::traffic() const { return group_->traffic(); }

void Communicator::agree(std::string_view operation, const std::function<std::string()>& work) const {
  std::string words;
  std::exception_ptr failure;
  try {
    words = work();
  } catch (...) {
    failure = std::current_exception();
  }
  group_->settle(operation, failure, words);
}

}  // namespace gnomon::distributed
