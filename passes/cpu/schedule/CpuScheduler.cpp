#include "passes/cpu/schedule/CpuScheduler.h"

#include "passes/cpu/schedule/AttentionTiles.h"
#include "passes/cpu/schedule/Choose.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;
using hlo::Candidate;

/// Sets the keys that make a launch run as it is written.
static void disableFastPaths(const LaunchLoops &loops,
                             LaunchSchedule &schedule) {
  schedule.tile = loops.getWholeTile();
  schedule.usesThreads = schedule.collapses = false;
  for (auto [nest, own] : llvm::zip_equal(schedule.nests, loops.nests)) {
    nest.constantPanelWidth = 0;
    nest.dotProductLength = 1;
    nest.comparesAsIntegers = false;
    for (Role role : {PackLhs, PackRhs, Epilogue})
      nest.roles[role].isPresent = false;
    for (auto *steps : {&nest.roles[Main].lanes, &nest.roles[Main].unroll})
      if (!*steps)
        steps->emplace(own.extents.size(), 1);
  }
}

namespace {
class CpuScheduler final : public hlo::Scheduler {
public:
  CpuScheduler(const Target &target, bool fastPaths)
      : target(target), fastPaths(fastPaths) {}

  FailureOr<Candidate> complete(LaunchOp launch,
                                DictionaryAttr given) override {
    if (given.empty() && isTiled(launch))
      return Candidate{given};
    if (std::optional<Attention> attention = matchAttention(launch)) {
      auto candidates = listAttentionSchedules(*attention, given, target);
      if (failed(candidates))
        return failure();
      return candidates->front();
    }
    LaunchLoops loops(launch);
    FailureOr<LaunchSchedule> schedule =
        LaunchSchedule::parse(launch, loops, given);
    if (failed(schedule))
      return failure();
    bool isGeneral = !fastPaths && given.empty();
    if (isGeneral)
      disableFastPaths(loops, *schedule);
    FailureOr<LaunchCost> cost = chooseSchedule(
        launch, loops, *schedule, target, nullptr, /*explains=*/!isGeneral);
    if (failed(cost))
      return failure();
    return getCandidate(launch, loops, *schedule, *cost);
  }

  SmallVector<Candidate> enumerate(LaunchOp launch,
                                   DictionaryAttr given) override {
    constexpr double kMaxExtraScratchBytes = 16 << 20;
    // The expansion is the test of whether a variant is legal.
    ScopedDiagnosticHandler ignoreErrors(
        launch.getContext(), [](Diagnostic &diagnostic) {
          return success(diagnostic.getSeverity() == DiagnosticSeverity::Error);
        });
    if (std::optional<Attention> attention = matchAttention(launch))
      return listAttentionSchedules(*attention, given, target)
          .value_or(SmallVector<Candidate>());
    LaunchLoops loops(launch);
    auto choose = [&](LaunchSchedule &schedule) {
      return chooseSchedule(launch, loops, schedule, target, nullptr,
                            /*explains=*/false);
    };
    FailureOr<LaunchSchedule> partial =
        LaunchSchedule::parse(launch, loops, given);
    if (failed(partial))
      return {};
    LaunchSchedule best = *partial;
    FailureOr<LaunchCost> bestCost = choose(best);
    if (failed(bestCost))
      return {};

    SmallVector<Candidate> candidates = {
        getCandidate(launch, loops, best, *bestCost)};
    DenseSet<Attribute> known = {candidates[0].schedule};
    for (LaunchSchedule &variant :
         createVariants(loops, *partial, best, target)) {
      FailureOr<LaunchCost> cost = choose(variant);
      if (failed(cost) ||
          cost->scratchBytes > bestCost->scratchBytes + kMaxExtraScratchBytes)
        continue;
      Candidate candidate = getCandidate(launch, loops, variant, *cost);
      if (known.insert(candidate.schedule).second)
        candidates.push_back(candidate);
    }
    return candidates;
  }

private:
  Candidate getCandidate(LaunchOp launch, const LaunchLoops &loops,
                         const LaunchSchedule &schedule,
                         const LaunchCost &cost) const {
    return {schedule.getAttr(launch.getContext(), loops),
            cost.getNanoseconds(target, *schedule.usesThreads)};
  }

  Target target;
  bool fastPaths;
};
} // namespace

std::unique_ptr<hlo::Scheduler>
hlo::cpu::createScheduler(ModuleOp module, const CpuOptions &options) {
  FailureOr<Target> target = Target::get(module, options);
  if (failed(target))
    return nullptr;
  module->setDiscardableAttr(kTargetAttrName,
                             target->getAttr(module.getContext()));
  return std::make_unique<CpuScheduler>(*target, options.fastPaths);
}
