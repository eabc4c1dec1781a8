#include "compiler/profile/Profiler.h"

#include "compiler/Compiler.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"

#include <map>

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// Follows a module through the stages, whichever of them it starts from.
struct KernelAnnotator final : PassInstrumentation {
  explicit KernelAnnotator(KernelInfoTable &kernels) : kernels(kernels) {}

  void runBeforePass(Pass *, Operation *op) override {
    auto stage = op->getAttrOfType<StringAttr>("hlo.stage");
    if (!stage || op->getParentOp())
      return;
    if (stage == "scheduled")
      kernels.annotateLaunches(cast<ModuleOp>(op));
    else if (stage == "kernels")
      kernels.annotateHostOps(cast<ModuleOp>(op));
  }

  KernelInfoTable &kernels;
};

struct InstrumentPass final
    : PassWrapper<InstrumentPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InstrumentPass)

  explicit InstrumentPass(std::function<void(ModuleOp)> instrument)
      : instrument(std::move(instrument)) {}

  StringRef getName() const override { return "InstrumentForProfile"; }
  void runOnOperation() override { instrument(getOperation()); }

  std::function<void(ModuleOp)> instrument;
};
} // namespace

Profiler::Profiler(Compiler &compiler, size_t traceLimit)
    : traceLimit(traceLimit), timeline(createTimeline(compiler.getTarget())) {
  PassManager &pm = compiler.getPassManager();
  pm.addInstrumentation(std::make_unique<KernelAnnotator>(kernels));
  pm.addPass(std::make_unique<InstrumentPass>([this](ModuleOp module) {
    instrumentHostCode(module, kernels, *timeline, instrumentation);
    reset();
  }));
}

void Profiler::reset() {
  timeline->reset(instrumentation.sites.size(), traceLimit);
  llvm::fill(instrumentation.counters, 0);
}

/// The fraction of a measurement that each part gets, by `getWeight`.
template <typename GetWeight>
static SmallVector<double> getFractions(ArrayRef<KernelProfile> parts,
                                        GetWeight getWeight) {
  auto fractions = llvm::map_to_vector(parts, getWeight);
  double sum = llvm::sum_of(fractions);
  for (double &fraction : fractions)
    fraction = sum > 0 ? fraction / sum : 1.0 / parts.size();
  return fractions;
}

SmallVector<KernelProfile> Profiler::divideSite(SiteId site,
                                                double tickLength) const {
  const SiteTotals &totals = timeline->getTotals(site);
  const Site &members = instrumentation.sites[site];
  SmallVector<KernelProfile> parts;
  for (const SiteMember &member : members) {
    double callCount =
        member.count * (member.counter ? *member.counter : totals.entryCount);
    // How often a loop on the device has run is not known to the host.
    int64_t knownCount = std::isnan(callCount) ? totals.entryCount : callCount;
    if (knownCount)
      parts.push_back({member.kernel, knownCount, 0,
                       callCount * member.kernel->flops,
                       callCount * member.kernel->bytes, members.size() > 1});
  }
  auto timeFractions = getFractions(parts, [](const KernelProfile &part) {
    return part.callCount * part.kernel->work;
  });
  auto flopFractions = getFractions(parts, [](auto &p) { return p.flops; });
  auto byteFractions = getFractions(parts, [](auto &p) { return p.bytes; });
  for (auto [index, part] : llvm::enumerate(parts)) {
    part.nanoseconds = totals.ticks * tickLength * timeFractions[index];
    if (hasDeviceCounts() && totals.counts.bytes > 0) {
      part.flops = totals.counts.flops * flopFractions[index];
      part.bytes = totals.counts.bytes * byteFractions[index];
    }
  }
  return parts;
}

static double getKnownOrZero(double value) {
  return std::isnan(value) ? 0 : value;
}

Profile Profiler::getProfile() const {
  double tickLength = timeline->getNanosecondsPerTick();
  Profile profile;
  profile.hasDeviceCounts = hasDeviceCounts();
  std::map<std::pair<StringRef, StringRef>, size_t> rowIndices;
  for (SiteId site :
       llvm::seq<SiteId>(kHostSite, instrumentation.sites.size())) {
    profile.nanoseconds += timeline->getTotals(site).ticks * tickLength;
    for (const KernelProfile &part : divideSite(site, tickLength)) {
      // Copies and library calls have no names of their own.
      const KernelInfo &info = *part.kernel;
      StringRef line;
      if (info.kind != KernelKind::Kernel && !info.sourceLines.empty())
        line = info.sourceLines.front();
      auto [entry, isNew] =
          rowIndices.try_emplace({info.name, line}, profile.kernels.size());
      if (isNew)
        profile.kernels.push_back({&info});
      KernelProfile &row = profile.kernels[entry->second];
      row.callCount += part.callCount;
      row.nanoseconds += part.nanoseconds;
      row.flops += part.flops;
      row.bytes += part.bytes;
      row.isEstimated |= part.isEstimated;
    }
  }
  auto getRank = [&](const KernelProfile &row) {
    return profile.hasDeviceCounts
               ? std::pair(getKnownOrZero(row.bytes), getKnownOrZero(row.flops))
               : std::pair(row.nanoseconds, 0.0);
  };
  llvm::stable_sort(profile.kernels, [&](const auto &lhs, const auto &rhs) {
    return getRank(lhs) > getRank(rhs);
  });
  return profile;
}

/// Lays out the runs of `parts` from `begin` on, taking turns as in a loop.
/// Each part has the count and the time of one interval.
static void visitRuns(ArrayRef<KernelProfile> parts, double begin,
                      bool hasEventPerRun,
                      function_ref<void(const TraceEvent &)> visit) {
  int64_t roundCount = 1;
  for (const KernelProfile &part : parts)
    roundCount = std::max(roundCount, hasEventPerRun ? part.callCount : 1);
  for (int64_t round = 0; round < roundCount; ++round)
    for (const KernelProfile &part : parts) {
      if (round >= part.callCount)
        continue;
      int64_t callCount = hasEventPerRun ? 1 : part.callCount;
      double length = part.nanoseconds * callCount / part.callCount;
      visit({part.kernel, begin, length, callCount,
             part.isEstimated || callCount < part.callCount});
      begin += length;
    }
}

void Profiler::forEachEvent(
    function_ref<void(const TraceEvent &)> visit) const {
  // A longer loop of inlined kernels gets one event for each kernel.
  constexpr int64_t kMaxRunsOfInterval = 4096;
  double tickLength = timeline->getNanosecondsPerTick();
  // What the events so far have left of each site's totals.
  std::vector<SmallVector<KernelProfile>> remaining;
  std::vector<int64_t> remainingEntries;
  for (SiteId site : llvm::seq<SiteId>(instrumentation.sites.size())) {
    remaining.push_back(divideSite(site, tickLength));
    remainingEntries.push_back(timeline->getTotals(site).entryCount);
  }

  int64_t eventBudget = traceLimit;
  double end = 0;
  for (const Interval &interval : *timeline) {
    SmallVector<KernelProfile> parts = remaining[interval.site];
    int64_t entryCount = remainingEntries[interval.site]--, runCount = 0;
    for (KernelProfile &part : parts) {
      part.callCount = llvm::divideCeil(part.callCount, entryCount);
      runCount += part.callCount;
    }
    auto fractions = getFractions(parts, [](const KernelProfile &part) {
      return part.callCount * part.kernel->work;
    });
    double length = (interval.endTicks - interval.beginTicks) * tickLength;
    for (auto [part, rest, fraction] :
         llvm::zip(parts, remaining[interval.site], fractions)) {
      part.nanoseconds = length * fraction;
      rest.nanoseconds -= part.nanoseconds;
      rest.callCount -= part.callCount;
    }
    double begin =
        (interval.beginTicks - timeline->begin()->beginTicks) * tickLength;
    bool hasEventPerRun = runCount <= kMaxRunsOfInterval;
    visitRuns(parts, begin, hasEventPerRun, visit);
    end = begin + length;
    eventBudget -= hasEventPerRun ? runCount : int64_t(parts.size());
    if (eventBudget <= 0)
      break;
  }
  for (ArrayRef<KernelProfile> parts : remaining)
    for (const KernelProfile &rest : parts)
      if (rest.callCount > 0) {
        double length = std::max(rest.nanoseconds, 0.0);
        visit({rest.kernel, end, length, rest.callCount, rest.isEstimated});
        end += length;
      }
}
