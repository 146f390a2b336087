#include "jit/launch.hpp"

#include <utility>

#include "core/cache.hpp"
#include "core/format.hpp"
#include "cuda/device.hpp"

namespace gnomon::jit {
namespace {

using Kind = Parameter::Kind;

std::array<unsigned, 3> checked_extents(std::string_view name, const char* what, const Dims& extents,
                                        std::int64_t least, const Dims& most) {
  if (extents.empty() || extents.size() > 3)
    fail<ValueError>("{}: the {} is {}, but must have one to three extents", name, what, extents);
  std::array<unsigned, 3> result{1, 1, 1};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] < least || extents[axis] > most[axis])
      fail<ValueError>("{}: the {} is {}, but its extents must be from {} up to {}", name, what, extents, least, most);
    result.at(axis) = static_cast<unsigned>(extents[axis]);
  }
  return result;
}

Kind broad(Kind kind) { return std::min(kind, Kind::pointer); }

std::string words_for(const Parameter& type) {
  if (broad(type.kind) == Kind::pointer) return "a pointer";
  constexpr std::array nouns{"a value", "an integer", "a floating-point number"};
  return text("{} of {} bytes", nouns.at(static_cast<std::size_t>(type.kind)), type.bytes);
}

void check_view(std::string_view name, std::size_t index, Device device, Kind kind, const Spec& spec) {
  if (spec.device != device)
    fail<ValueError>("{}: argument {} is on {}, but the kernel runs on {}", name, index, spec.device, device);
  if (spec.conjugate)
    fail<ValueError>("{}: argument {} is a conjugated view, but the kernel gets its address alone", name, index);
  const Dtype wanted = kind == Kind::pointer_to_float ? Dtype::float32 : Dtype::float64;
  if (kind > Kind::pointer && real_dtype(spec.dtype) != wanted)
    fail<TypeError>("{}: argument {} is {}, but the parameter points to {}", name, index, spec.dtype, wanted);
}

}  // namespace

cuda::LaunchShape checked_shape(std::string_view name, const Launch& launch, const cuda::KernelLimits& limits) {
  const cuda::LaunchShape shape{.grid = checked_extents(name, "grid", launch.grid, 0, {INT32_MAX, 65535, 65535}),
                                .block = checked_extents(name, "block", launch.block, 1, {1024, 1024, 64}),
                                .shared_bytes = launch.shared_bytes,
                                .cooperates = launch.cooperative};
  if (std::cmp_greater(shape.block[0] * shape.block[1] * shape.block[2], limits.threads)) {
    fail<ValueError>("{}: the block is {}, but this kernel's registers or launch bounds allow it {} threads", name,
                     launch.block, limits.threads);
  }
  if (launch.shared_bytes > limits.shared_bytes) {
    fail<ValueError>("{}: shared_bytes is {}, but the GPU leaves a block of this kernel {}", name, launch.shared_bytes,
                     limits.shared_bytes);
  }
  return shape;
}

void check_arguments(std::string_view name, Device device, std::span<const Parameter> parameters,
                     std::span<const Argument> arguments) {
  if (arguments.size() != parameters.size())
    fail<TypeError>("{}: the kernel takes {} arguments, but {} came", name, parameters.size(), arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Parameter& wanted = parameters[index];
    const Parameter& given = arguments[index].type;
    const bool kinds_agree =
        wanted.kind == Kind::other || given.kind == Kind::other || broad(wanted.kind) == given.kind;
    if (!kinds_agree || wanted.bytes != given.bytes) {
      fail<TypeError>("{}: argument {} is {}, but the parameter is {}", name, index, words_for(given),
                      words_for(wanted));
    }
    if (arguments[index].view != nullptr) check_view(name, index, device, wanted.kind, arguments[index].view->spec());
  }
}

Kernel::Kernel(const Context& context, const Source& source) : name_(source.name), device_(context.device()) {
  if (device_.is_cpu()) fail<ValueError>("jit: the context of {} is on cpu, but a kernel needs a GPU", name_);
  Binary binary = compile(source, gpu_properties(device_.index()).architecture);
  parameters_ = std::move(binary.parameters);
  loaded_ = std::make_shared<cuda::Kernel>(device_, binary.cubin, binary.symbol);
}

void Kernel::launch_list(const Context& context, const Launch& shape, std::span<const Argument> arguments) const {
  if (!loaded_) fail<ValueError>("jit: the kernel was moved from");
  if (context.device() != device_)
    fail<ValueError>("{}: the context is on {}, but the kernel was loaded on {}", name_, context.device(), device_);
  const cuda::LaunchShape checked = checked_shape(name_, shape, loaded_->limits());
  check_arguments(name_, device_, parameters_, arguments);
  if (shape.grid.contains(0)) return;

  // The second half holds the views' addresses, for the first to point to.
  std::vector<const void*> values(2 * arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const ConstView* array = arguments[index].view;
    const void*& address = values[arguments.size() + index];
    if (array != nullptr) address = array->data();
    values[index] = array != nullptr ? static_cast<const void*>(&address) : arguments[index].value;
  }
  const cuda::DeviceScope scope(device_);
  if (cuda::is_capturing(context)) keep_forever(loaded_);
  loaded_->launch(context, checked, values.data());
}

int Kernel::registers() const { return loaded_ ? loaded_->limits().registers : 0; }
std::size_t Kernel::local_bytes() const { return loaded_ ? loaded_->limits().local_bytes : 0; }

}  // namespace gnomon::jit
