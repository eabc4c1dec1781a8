// Measures the time that each kernel of a program takes.

#ifndef HLO_COMPILER_PROFILE_PROFILER_H
#define HLO_COMPILER_PROFILE_PROFILER_H

#include "compiler/profile/Instrument.h"

namespace mlir::hlo {
class Compiler;

/// The sums over all runs of a kernel.
struct KernelProfile {
  const KernelInfo *kernel = nullptr;
  int64_t callCount = 0;
  double nanoseconds = 0;
  /// NaN if they are not known.
  double flops = 0, bytes = 0;
  /// Whether the kernel was measured together with others.
  bool isEstimated = false;
};

struct Profile {
  /// Longest first; on the emulator, by bytes and FLOPs.
  std::vector<KernelProfile> kernels;
  /// From entry to return: the kernels and the host code between them.
  double nanoseconds = 0;
  /// Whether FLOPs and bytes are the emulator's, whose times say little.
  bool hasDeviceCounts = false;
};

/// One run of a kernel, or several that follow one another.
struct TraceEvent {
  const KernelInfo *kernel;
  /// `begin` counts from the first event.
  double beginNanoseconds, nanoseconds;
  int64_t callCount;
  bool isEstimated;
};

/// Must outlive the compilation and every call of its functions, of which only
/// one may run at a time.
class Profiler {
public:
  /// Makes `compiler` instrument the one module that it compiles next. A trace
  /// has an event for each of the first `traceLimit` runs of kernels.
  Profiler(Compiler &compiler, size_t traceLimit);
  Profiler(const Profiler &) = delete;

  /// Discards what the calls so far have recorded.
  void reset();

  bool hasDeviceCounts() const { return timeline->hasDeviceCounts(); }
  Profile getProfile() const;
  /// In the order of time. The runs past the limit come last, as one event for
  /// each kernel.
  void forEachEvent(function_ref<void(const TraceEvent &)> visit) const;

private:
  /// What each member of `site` contributes.
  SmallVector<KernelProfile> divideSite(SiteId site, double tickLength) const;

  size_t traceLimit;
  KernelInfoTable kernels;
  std::unique_ptr<Timeline> timeline;
  Instrumentation instrumentation;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_PROFILE_PROFILER_H
