#include "distributed/pieces.hpp"

#include <map>
#include <numeric>

namespace gnomon::distributed {
namespace {

/// The first index from `index` on that lies in a block, and the end of that block.
std::pair<std::int64_t, std::int64_t> next_block(const Indices& indices, std::int64_t index) {
  if (indices.is_range()) return {index, indices.end};
  std::int64_t start = index - (index - indices.origin) % indices.period;
  if (index >= start + indices.block) start += indices.period;
  return {std::max(index, start), start + indices.block};
}

/// Runs that are a whole number of both periods apart are evenly spaced in both shares, and go together.
std::vector<Runs> common_runs(const Indices& own, const Indices& other) {
  const std::int64_t end = std::min(own.end, other.end);
  const std::int64_t factor = own.period / std::gcd(own.period, other.period);
  const std::int64_t period = factor > end / other.period ? end + 1 : factor * other.period;
  std::vector<Runs> all;
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> alike;
  for (std::int64_t index = std::max(own.begin, other.begin); index < end;) {
    const auto [own_first, own_end] = next_block(own, index);
    const auto [other_first, other_end] = next_block(other, index);
    const std::int64_t first = std::max(own_first, other_first);
    const std::int64_t past = std::min({own_end, other_end, end});
    index = std::max(first, past);
    if (past <= first) continue;
    const std::int64_t offset = own.count_before(first);
    const auto [found, is_new] = alike.try_emplace({first % period, past - first}, all.size());
    if (is_new) {
      all.push_back({offset, past - first, 1, 0});
    } else {
      Runs& runs = all[found->second];
      runs.step = (offset - runs.offset) / runs.repeats++;
    }
  }
  return all;
}

}  // namespace

Part common_part(std::span<const Indices> own, std::span<const Indices> other) {
  Part part;
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    const std::int64_t count = own[axis].count();
    const bool is_all = own[axis] == other[axis] && count > 0;
    part.push_back(is_all ? std::vector<Runs>{{0, count, 1, 0}} : common_runs(own[axis], other[axis]));
    if (part.back().empty()) return {};
  }
  return part;
}

std::int64_t size_of(const Part& part) {
  std::int64_t size = part.empty() ? 0 : 1;
  for (const std::vector<Runs>& axis : part) {
    size *= std::transform_reduce(axis.begin(), axis.end(), std::int64_t{0}, std::plus{},
                                  [](const Runs& runs) { return runs.length * runs.repeats; });
  }
  return size;
}

std::size_t piece_count(const Part& part) {
  std::size_t count = part.empty() ? 0 : 1;
  for (const std::vector<Runs>& axis : part) count *= axis.size();
  return count;
}

ConstView piece_of(const ConstView& share, const Part& part, std::size_t number, bool reversed) {
  Spec spec = share.spec();
  spec.shape = spec.strides = {};
  std::int64_t offset = 0;
  for (std::size_t turn = 0; turn < part.size(); ++turn) {
    const std::size_t axis = reversed ? part.size() - 1 - turn : turn;
    const Runs& runs = part[axis][number % part[axis].size()];
    number /= part[axis].size();
    const std::int64_t stride = share.strides()[axis];
    offset += runs.offset * stride;
    for (const auto& [extent, step] : {std::pair(runs.repeats, runs.step), std::pair(runs.length, std::int64_t{1})}) {
      if (extent == 1) continue;
      spec.shape.push_back(extent);
      spec.strides.push_back(step * stride);
    }
  }
  const auto bytes = static_cast<std::int64_t>(gnomon::size_of(spec.dtype));
  return {static_cast<const std::byte*>(share.data()) + offset * bytes, spec};
}

}  // namespace gnomon::distributed
