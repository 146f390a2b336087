#pragma once

// Stands in for the header of this name, by the PTX manual's account of each instruction.

#include <array>
#include <deque>
#include <gnomon/device/scalar.cuh>

namespace gnomon::device::detail {

inline unsigned char* shared_memory() { return emulation::block.shared; }

inline void require_shared(const void* address, std::size_t bytes) {
  const std::size_t offset = static_cast<const unsigned char*>(address) - shared_memory();
  emulation::require(offset + bytes <= emulation::block.shared_bytes && offset % bytes == 0,
                     "an access of shared memory is outside it, or misaligned");
}

/// Each thread's groups of copies. The last is still open.
inline std::deque<std::vector<std::function<void()>>>& own_copies() {
  static std::array<std::deque<std::vector<std::function<void()>>>, 1024> groups;
  if (groups[threadIdx.x].empty()) groups[threadIdx.x].emplace_back();
  return groups[threadIdx.x];
}

/// It spoils its destination at once, and fills it as late as it may.
template <int Bytes>
void start_copy(void* to, const void* from, bool reads) {
  require_shared(to, Bytes);
  emulation::require(!reads || reinterpret_cast<std::size_t>(from) % Bytes == 0, "a copy's source is misaligned");
  std::memset(to, 0xff, Bytes);
  own_copies().back().push_back([=] { reads ? std::memcpy(to, from, Bytes) : std::memset(to, 0, Bytes); });
}

inline void group_copies() { own_copies().emplace_back(); }

template <int Left>
void await_copies() {
  for (auto& groups = own_copies(); groups.size() > Left + 1; groups.pop_front()) {
    for (const auto& copy : groups.front()) copy();
  }
}

/// What each lane of the warp gives.
template <class T>
std::array<T, 32> from_all_lanes(const T& own) {
  static std::array<T, 32> given[32];
  const unsigned warp = threadIdx.x / 32;
  given[warp][threadIdx.x % 32] = own;
  emulation::wait_at(emulation::block.warps[warp], 32);
  const std::array<T, 32> all = given[warp];
  emulation::wait_at(emulation::block.warps[warp], 32);
  return all;
}

template <bool Transposed, int Count>
void load_matrices(unsigned (&words)[Count], const void* row) {
  require_shared(row, 16);
  const auto rows = from_all_lanes(static_cast<const unsigned short*>(row));
  const unsigned g = threadIdx.x % 32 / 4;
  const unsigned t = threadIdx.x % 4;
  for (int q = 0; q < Count; ++q) {
    const auto at = [&](unsigned column) { return Transposed ? rows[8 * q + column][g] : rows[8 * q + g][column]; };
    words[q] = at(2 * t) | unsigned{at(2 * t + 1)} << 16;
  }
}

/// `product` is of a word of a and a word of b.
template <class Sum, class Word, class Product>
void multiply_words(Sum (&sums)[4], const Word (&a)[4], const Word (&b)[2], const Product& product) {
  const auto lanes = from_all_lanes(std::array{a[0], a[1], a[2], a[3], b[0], b[1]});
  const unsigned g = threadIdx.x % 32 / 4;
  for (unsigned item = 0; item < 4; ++item) {
    const unsigned column = threadIdx.x % 4 * 2 + item % 2;
    for (unsigned k = 0; k < 8; ++k)
      sums[item] += product(lanes[4 * g + k % 4][item / 2 + k / 4 * 2], lanes[4 * column + k % 4][4 + k / 4]);
  }
}

template <class Sum>
void multiply_add(Sum (&sums)[4], const Sum (&a)[4], const Sum (&b)[2]) {
  multiply_words(sums, a, b, std::multiplies{});
}

template <class A, class B, class Sum>
void multiply_add_packed(Sum (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  multiply_words(sums, a, b, [](unsigned x, unsigned y) {
    const auto left = bits_as<std::array<A, 4 / sizeof(A)>>(x);
    const auto right = bits_as<std::array<B, 4 / sizeof(B)>>(y);
    Sum sum = 0;
    for (std::size_t i = 0; i < left.size(); ++i) sum += static_cast<Sum>(left[i]) * static_cast<Sum>(right[i]);
    return sum;
  });
}

}  // namespace gnomon::device::detail
