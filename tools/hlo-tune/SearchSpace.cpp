#include "tools/hlo-tune/SearchSpace.h"

#include "passes/schedule/KernelKey.h"
#include "passes/schedule/PluginSchedulers.h"

using namespace mlir;
using namespace mlir::hlo;

/// 1 for each value that differs, and more for a number that differs by much.
static double getDistance(Attribute lhs, Attribute rhs) {
  if (lhs == rhs)
    return 0;
  if (!lhs || !rhs || lhs.getTypeID() != rhs.getTypeID())
    return 2;
  double sum = 0;
  if (auto dictionary = dyn_cast<DictionaryAttr>(lhs)) {
    for (NamedAttribute entry : dictionary)
      sum += getDistance(entry.getValue(),
                         cast<DictionaryAttr>(rhs).get(entry.getName()));
  } else if (auto array = dyn_cast<ArrayAttr>(lhs)) {
    for (auto [left, right] : llvm::zip(array, cast<ArrayAttr>(rhs)))
      sum += getDistance(left, right);
  } else if (isa<IntegerAttr>(lhs)) {
    auto getLogarithm = [](Attribute number) {
      return std::log2(
          1 + double(cast<IntegerAttr>(number).getValue().getLimitedValue()));
    };
    sum = 1 + std::abs(getLogarithm(lhs) - getLogarithm(rhs)) / 2;
  }
  return std::max(sum, 1.0);
}

void TunableKernel::addCandidates(ArrayRef<Candidate> candidates) {
  for (const Candidate &candidate : candidates)
    if (candidate.schedule != defaultChoice.schedule &&
        listed.insert(candidate.schedule).second)
      untried.push_back(candidate);
  llvm::stable_sort(untried, [](const Candidate &lhs, const Candidate &rhs) {
    return lhs.nanoseconds < rhs.nanoseconds;
  });
}

void TunableKernel::enumerate(Scheduler &scheduler, DictionaryAttr first) {
  if (first)
    addCandidates(Candidate{first, 0});
  addCandidates(scheduler.enumerate(launch, given));
}

void TunableKernel::enumerateAroundBest(Scheduler &scheduler) {
  auto enumerateWith = [&](ArrayRef<NamedAttribute> fixed) {
    NamedAttrList keys(given);
    for (NamedAttribute entry : fixed)
      keys.set(entry.getName(), entry.getValue());
    DictionaryAttr partial = keys.getDictionary(launch.getContext());
    // A part of a legal schedule need not be legal.
    if (enumeratedKeys.insert(partial).second &&
        succeeded(scheduler.complete(launch, partial)))
      addCandidates(scheduler.enumerate(launch, partial));
  };
  auto changed = llvm::filter_to_vector(best, [&](NamedAttribute entry) {
    return defaultChoice.schedule.get(entry.getName()) != entry.getValue();
  });
  enumerateWith(changed);
  for (NamedAttribute entry : changed)
    enumerateWith(entry);
}

DictionaryAttr TunableKernel::takeNextCandidate(std::mt19937_64 &generator) {
  auto next = untried.begin();
  switch (triedCount++ % 4) {
  case 0:
    break;
  case 2: {
    // The cost model may be wrong, but cheap schedules are likelier to win.
    double uniform = std::uniform_real_distribution<>()(generator);
    next += ptrdiff_t(uniform * uniform * double(untried.size() - 1));
    break;
  }
  default:
    auto distances = llvm::map_to_vector(untried, [&](const Candidate &each) {
      return getDistance(each.schedule, best);
    });
    next += llvm::min_element(distances) - distances.begin();
  }
  DictionaryAttr schedule = next->schedule;
  untried.erase(next);
  return schedule;
}

FailureOr<std::vector<TunableKernel>>
hlo::findTunableKernels(ModuleOp module, Scheduler &scheduler) {
  std::vector<TunableKernel> kernels;
  llvm::StringMap<size_t> indices;
  WalkResult result = module.walk([&](kernel::LaunchOp launch) -> WalkResult {
    auto name = launch->getAttrOfType<StringAttr>(kKernelNameAttrName);
    if (!name || !launch.getNumResults())
      return success();
    FailureOr<DictionaryAttr> given = getGivenSchedule(launch);
    if (failed(given))
      return failure();
    auto [entry, isNew] =
        indices.try_emplace(getKernelKey(launch), kernels.size());
    if (isNew)
      kernels.emplace_back().key = entry->first();
    TunableKernel &kernel = kernels[entry->second];
    kernel.names.push_back(name.str());
    if (isNew || given->size() < kernel.given.size()) {
      kernel.launch = launch;
      kernel.given = *given;
    }
    return success();
  });
  if (result.wasInterrupted())
    return failure();

  auto target = module->getAttrOfType<kernel::TargetAttr>(kTargetAttrName);
  for (TunableKernel &kernel : kernels) {
    DictionaryAttr proposed = kernel.given.empty()
                                  ? askPluginSchedulers(kernel.launch, target)
                                  : DictionaryAttr();
    FailureOr<Candidate> choice =
        scheduler.complete(kernel.launch, proposed ? proposed : kernel.given);
    if (failed(choice))
      return failure();
    kernel.defaultChoice = *choice;
    kernel.best = choice->schedule;
  }
  return kernels;
}
