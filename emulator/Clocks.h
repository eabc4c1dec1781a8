// The order that mbarriers and proxy fences give to a workgroup's accesses.

#ifndef HLO_EMULATOR_CLOCKS_H
#define HLO_EMULATOR_CLOCKS_H

#include <algorithm>
#include <array>
#include <cstdint>

namespace mlir::hlo::emulator {

inline constexpr int kMaxWaves = 32, kMaxMbarriers = 64;

/// A vector clock. Its agents are the waves, and then for each mbarrier the
/// tensor copies that complete on it.
struct Clock {
  void join(const Clock &other) {
    auto getLater = [](uint32_t x, uint32_t y) { return std::max(x, y); };
    std::ranges::transform(ordered, other.ordered, ordered.begin(), getLater);
    std::ranges::transform(fenced, other.fenced, fenced.begin(), getLater);
  }

  /// An agent's accesses in the epochs before this one happen before now.
  std::array<uint32_t, kMaxWaves + kMaxMbarriers> ordered = {};
  /// The same with a `fence.proxy.async` on the way.
  std::array<uint32_t, kMaxWaves> fenced = {};
};

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_CLOCKS_H
