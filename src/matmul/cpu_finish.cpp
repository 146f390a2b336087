#include <atomic>
#include <bit>
#include <limits>

#include "core/simd.hpp"
#include "matmul/finish.hpp"

namespace gnomon::linalg {
namespace {

using kernels::FinishArguments;
using layout::Offsets;

// Each stage is a loop of its own over a piece that stays in the nearest cache.
constexpr std::int64_t piece_size = 512;

/// Calls update(values[i], elements[i * stride]), with the two common strides in loops that vectorise.
template <class T, class Element, class Update>
void zip(T* values, Element* elements, std::int64_t stride, std::int64_t count, const Update& update) {
  if (stride == 1) {
    for (std::int64_t i = 0; i < count; ++i) update(values[i], elements[i]);
  } else if (stride == 0) {
    for (std::int64_t i = 0; i < count; ++i) update(values[i], *elements);
  } else {
    for (std::int64_t i = 0; i < count; ++i) update(values[i], elements[i * stride]);
  }
}

/// The magnitudes of floats order as their bits do, with NaN the largest.
template <class T>
void raise_amax(float& amax, const T* values, std::int64_t count) {
  std::uint32_t bits = 0;
  for (std::int64_t i = 0; i < count; ++i)
    bits = std::max(bits, std::bit_cast<std::uint32_t>(std::abs(static_cast<float>(values[i]))));
  const std::atomic_ref<float> largest(amax);
  float seen = largest;
  while (std::bit_cast<std::uint32_t>(seen) < bits &&
         !largest.compare_exchange_weak(seen, std::bit_cast<float>(bits))) {
  }
}

template <class T>
void activate(Activation activation, const FinishArguments& arguments, T* values, std::int64_t first,
              std::int64_t stride, std::int64_t count) {
  void* const auxiliary = arguments.auxiliary;
  const T scale = arguments.scale(4);
  const auto with_auxiliary = [&]<class Element>(Element /*type*/, const auto& update) {
    if (auxiliary != nullptr) zip(values, static_cast<Element*>(auxiliary) + first, stride, count, update);
  };
  using Flag = std::uint8_t;
  if (activation == Activation::relu) {
    with_auxiliary(Flag{}, [](T value, Flag& flag) { flag = value > 0; });
    for (std::int64_t i = 0; i < count; ++i) values[i] = kernels::relu(values[i]);
  } else if (activation == Activation::gelu) {
    if (arguments.auxiliary_amax != nullptr) raise_amax(*arguments.auxiliary_amax, values, count);
    const T limit =
        arguments.auxiliary_limit > 0 ? static_cast<T>(arguments.auxiliary_limit) : std::numeric_limits<T>::infinity();
    with_auxiliary(T{}, [scale, limit](T value, T& kept) { kept = kernels::clamped_to(value * scale, limit); });
    for (std::int64_t i = 0; i < count; ++i) values[i] = kernels::Gelu<T>(values[i]).value();
  } else if (activation == Activation::relu_gradient) {
    with_auxiliary(Flag{}, [](T& value, Flag flag) { value = flag != 0 ? value : 0; });
  } else if (activation == Activation::gelu_gradient) {
    with_auxiliary(T{}, [scale](T& value, T recorded) { value *= kernels::Gelu<T>(recorded * scale).derivative(); });
  }
}

template <class T, class Real>
void finish_piece(Activation activation, const Hook::Callable* epilog, const FinishArguments& arguments,
                  const Offsets& first, const Offsets& step, std::int64_t count) {
  std::array<T, piece_size> piece;
  T* const values = piece.data();
  const auto with = [&](std::size_t operand, const void* base, const auto& update) {
    zip(values, static_cast<T*>(const_cast<void*>(base)) + first.at(operand), step.at(operand), count, update);
  };
  with(1, arguments.product,
       [scale = Real{arguments.scale(0)} * arguments.scale(1)](T& value, T product) { value = product * scale; });
  if (arguments.c != nullptr && (arguments.beta[0] != 0 || arguments.beta[1] != 0)) {
    T beta = kernels::convert<T>(arguments.beta[0]);
    if constexpr (kernels::is_complex_type<T>) beta.im = static_cast<Real>(arguments.beta[1]);
    with(2, arguments.c, [scale = beta * Real{arguments.scale(2)}](T& value, T c) { value = value + scale * c; });
  }
  if (arguments.bias != nullptr) with(3, arguments.bias, [](T& value, T bias) { value = value + bias; });
  if constexpr (!kernels::is_complex_type<T>) activate(activation, arguments, values, first[4], step[4], count);
  if (epilog != nullptr) {
    const auto position = [&code = arguments.position](std::int64_t at) {
      return Position{code.batch(at), code.row(at), code.column(at)};
    };
    (*epilog)(view(values, {count}), position(first[5]), position(step[5]));
  }
  const Real scale = arguments.scale(3);
  if constexpr (!kernels::is_complex_type<T>) {
    if (arguments.amax != nullptr) raise_amax(*arguments.amax, values, count);
    if (arguments.limit > 0) {
      with(0, arguments.d, [scale, limit = static_cast<T>(arguments.limit)](T value, T& d) {
        d = kernels::clamped_to(value * scale, limit);
      });
      return;
    }
  }
  with(0, arguments.d, [scale](T value, T& d) { d = value * scale; });
}

template <class T, class Real = T>
FinishFunction finish_in(const Work& work) {
  return [loops = finish_loops(work), activation = work.activation, is_custom = work.custom.has_value()](
             const Context& context, const FinishArguments& arguments, const Execution& execution) {
    const Offsets& step = loops.front().strides;
    layout::for_each_run(context, loops, [&](Offsets first, std::int64_t count) {
      with_simd([&]<int>() {
        for (; count > 0; count -= piece_size) {
          finish_piece<T, Real>(activation, is_custom ? execution.epilog : nullptr, arguments, first, step,
                                std::min(count, piece_size));
          for (std::size_t operand = 0; operand < first.size(); ++operand)
            first.at(operand) += piece_size * step.at(operand);
        }
      });
    });
  };
}

}  // namespace

FinishFunction plan_cpu_finish(const Work& work) {
  switch (work[Role::a].spec.dtype) {
    case Dtype::float32: return finish_in<float>(work);
    case Dtype::float64: return finish_in<double>(work);
    case Dtype::complex64: return finish_in<device::Complex<float>, float>(work);
    default: return finish_in<device::Complex<double>, double>(work);
  }
}

}  // namespace gnomon::linalg
