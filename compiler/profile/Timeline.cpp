#include "compiler/profile/Timeline.h"

#include "runtime/Runtime.h"

#include <chrono>

using namespace mlir;
using namespace mlir::hlo;

void Timeline::reset(size_t siteCount, size_t intervalLimit) {
  totals.assign(siteCount, {});
  // Its pages are touched here, and not while a kernel is timed.
  intervals.resize(intervalLimit);
  intervalCount = 0;
  current = kIdleSite;
}

static uint64_t readNanoseconds() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// The time-stamp counter costs a third of the system's clock.
static uint64_t readTicks() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return readNanoseconds();
#endif
}

namespace {
class HostTimeline final : public Timeline {
public:
  MarkFunction getMarkFunction() const override {
    return [](Timeline *timeline, SiteId site) {
      static_cast<HostTimeline *>(timeline)->enterSite(site, readTicks());
    };
  }

  /// A compilation lies between the two readings, so they are far apart.
  double getNanosecondsPerTick() const override {
    double nanoseconds = readNanoseconds() - startNanoseconds;
    return nanoseconds / double(readTicks() - startTicks);
  }

private:
  uint64_t startNanoseconds = readNanoseconds(), startTicks = readTicks();
};

/// The device's own times. The host runs ahead of it, so timestamps are read in
/// batches.
class DeviceTimeline final : public Timeline {
public:
  explicit DeviceTimeline(Target &target) : target(target) {}

  MarkFunction getMarkFunction() const override {
    return [](Timeline *timeline, SiteId site) {
      auto &self = static_cast<DeviceTimeline &>(*timeline);
      self.recordMark(site);
      if (!self.failure.empty())
        hlo_fail(self.failure.c_str());
    };
  }

private:
  struct Mark {
    SiteId site;
    hlo_runtime::Timestamp timestamp;
    DeviceCounts counts;
  };

  bool hasDeviceCounts() const override {
    return target.getDeviceKind() == hlo_runtime::DeviceKind::Emulator;
  }

  void recordMark(SiteId site) {
    constexpr size_t kMaxPendingMarkCount = 4096;
    if (!device)
      device = llvm::cantFail(target.getDevice(), "linking has opened it");
    if (auto timestamp = device->recordTimestamp())
      marks.push_back({site, std::move(*timestamp), target.getDeviceCounts()});
    else
      failure = timestamp.error().message;
    if (site == kIdleSite || marks.size() == kMaxPendingMarkCount)
      readMarks();
  }

  void readMarks() {
    for (Mark &mark : marks) {
      if (previous) {
        if (auto seconds =
                device->getElapsedSeconds(previous->timestamp, mark.timestamp))
          nanoseconds += 1e9 * *seconds;
        else
          failure = seconds.error().message;
        getCurrentCounts().flops += mark.counts.flops - previous->counts.flops;
        getCurrentCounts().bytes += mark.counts.bytes - previous->counts.bytes;
      }
      enterSite(mark.site, uint64_t(nanoseconds));
      previous = std::move(mark);
    }
    marks.clear();
  }

  Target &target;
  std::shared_ptr<hlo_runtime::Device> device;
  /// Those that are not read yet, and the one before them.
  std::vector<Mark> marks;
  std::optional<Mark> previous;
  double nanoseconds = 0;
  std::string failure;
};
} // namespace

std::unique_ptr<Timeline> hlo::createTimeline(Target &target) {
  if (target.getDeviceKind() == hlo_runtime::DeviceKind::Cpu)
    return std::make_unique<HostTimeline>();
  return std::make_unique<DeviceTimeline>(target);
}
