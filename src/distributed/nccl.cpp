#include "core/format.hpp"
#include "cuda/device.hpp"
#include "distributed/group.hpp"
#include "distributed/nccl_library.hpp"

namespace gnomon::distributed {
namespace {

std::string version_of(const Library& library) {
  int number = 0;
  library.get<int(int*)>("ncclGetVersion")(&number);
  if (number < 20900 || number >= 30000) fail<LibraryError>("{} is version {}", library.path(), number);
  return text("2.{}.{}", number / 100 % 100, number % 100);
}

void check(int status) {
  if (status != 0) fail<LibraryError>("NCCL: {}", nccl::interface().ncclGetErrorString(status));
}

/// It has a stream of its own, so that messages travel while the context's stream works.
class Nccl final : public Channel {
 public:
  Nccl(Group& group, const nccl::UniqueId& id) {
    check(nccl::interface().ncclCommInitRank(&communicator_, group.size(), id, group.rank()));
  }
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl() override { nccl::interface().ncclCommDestroy(communicator_); }

  [[nodiscard]] void* nccl_communicator() const override { return communicator_; }

  Transport::Wait start(const Context& context, std::span<const Message> sends,
                        std::span<const Message> receives) override {
    const nccl::Interface& nccl = nccl::interface();
    const cuda::DeviceScope scope(context.device());
    Stream side = stream_.handle();
    cuda::order_after(side, context.stream());
    check(nccl.ncclGroupStart());
    int status = 0;
    for (const auto& [peer, data, bytes] : receives)
      status = std::max(status, nccl.ncclRecv(data, bytes, nccl::bytes_type, peer, communicator_, side));
    for (const auto& [peer, data, bytes] : sends)
      status = std::max(status, nccl.ncclSend(data, bytes, nccl::bytes_type, peer, communicator_, side));
    check(std::max(status, nccl.ncclGroupEnd()));
    return [context, side] {
      const cuda::DeviceScope again(context.device());
      cuda::order_after(context.stream(), side);
    };
  }

 private:
  cuda::SideStream stream_;
  ncclComm* communicator_ = nullptr;
};

}  // namespace

const nccl::Interface& nccl::interface() {
  static const auto* const opened = new Interface{Library::open({
      .name = "NCCL",
      .variable = "GNOMON_NCCL_LIBRARY",
      .files = {"libnccl.so.2"},
      .package_folders = {"nvidia/nccl/lib"},
      .symbol = "ncclSend",
      .check = version_of,
      .advice = "Version 2.9 or a later 2 works: pip install nvidia-nccl-cu13, or -cu12 for CUDA 12.",
  })};
  return *opened;
}

void load_nccl() { nccl::interface(); }

std::unique_ptr<Channel> nccl_channel(Group& group) {
  Attempt attempt;
  nccl::UniqueId id{};
  if (group.rank() == 0) attempt([&] { check(nccl::interface().ncclGetUniqueId(&id)); });
  attempt.settle(group, "Communicator");
  id = group.one_from_each(id)[0];
  std::unique_ptr<Channel> channel;
  attempt([&] {
    const cuda::DeviceScope scope(group.device());
    channel = std::make_unique<Nccl>(group, id);
  });
  attempt.settle(group, "Communicator");
  return channel;
}

}  // namespace gnomon::distributed
