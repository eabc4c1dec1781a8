// Records which part of the host code is running, as instrumented code reports.

#ifndef HLO_COMPILER_PROFILE_TIMELINE_H
#define HLO_COMPILER_PROFILE_TIMELINE_H

#include "compiler/Target.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace mlir::hlo {
/// The index of a site: code whose time is measured as a whole.
using SiteId = int64_t;
/// Between calls of the program, and in host code outside every kernel.
constexpr SiteId kIdleSite = 0, kHostSite = 1;

struct SiteTotals {
  uint64_t entryCount = 0, ticks = 0;
  DeviceCounts counts;
};

struct Interval {
  SiteId site;
  uint64_t beginTicks, endTicks;
};

/// Time belongs to a site from its mark until the next mark. One thread at a
/// time sets marks.
class Timeline {
public:
  virtual ~Timeline() = default;

  /// What instrumented code calls.
  using MarkFunction = void (*)(Timeline *timeline, SiteId site);
  virtual MarkFunction getMarkFunction() const = 0;
  virtual double getNanosecondsPerTick() const { return 1; }
  virtual bool hasDeviceCounts() const { return false; }

  /// Discards what was recorded. Only the first `intervalLimit` intervals of
  /// kernels are kept from now on; the totals cover all.
  void reset(size_t siteCount, size_t intervalLimit);

  const SiteTotals &getTotals(SiteId site) const { return totals[site]; }
  const Interval *begin() const { return intervals.data(); }
  const Interval *end() const { return begin() + intervalCount; }

protected:
  void enterSite(SiteId site, uint64_t ticks) {
    totals[current].ticks += ticks - lastTicks;
    if (current > kHostSite && intervalCount < intervals.size())
      intervals[intervalCount++] = {current, lastTicks, ticks};
    ++totals[site].entryCount;
    current = site;
    lastTicks = ticks;
  }

  DeviceCounts &getCurrentCounts() { return totals[current].counts; }

private:
  std::vector<SiteTotals> totals;
  std::vector<Interval> intervals;
  size_t intervalCount = 0;
  SiteId current = kIdleSite;
  uint64_t lastTicks = 0;
};

std::unique_ptr<Timeline> createTimeline(Target &target);
} // namespace mlir::hlo

#endif // HLO_COMPILER_PROFILE_TIMELINE_H
