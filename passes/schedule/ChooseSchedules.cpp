// Decides where each kernel's schedule comes from.

#include "passes/schedule/ChooseSchedulesAction.h"
#include "passes/schedule/KernelKey.h"
#include "passes/schedule/PluginSchedulers.h"
#include "passes/schedule/Scheduler.h"
#include "passes/schedule/TuningFile.h"
#include "passes/support/Remarks.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::hlo;
using kernel::LaunchOp;

FailureOr<DictionaryAttr> hlo::getGivenSchedule(LaunchOp launch) {
  Attribute given = launch->getDiscardableAttr(kScheduleAttrName);
  if (!given)
    return DictionaryAttr::get(launch.getContext());
  if (auto dictionary = dyn_cast<DictionaryAttr>(given))
    return dictionary;
  return emitError(launch.getLoc())
         << kScheduleAttrName << " is " << given
         << ", but must be a dictionary, such as {tile = [64, 64, 32]}";
}

FailureOr<kernel::TargetAttr> hlo::getGivenTarget(ModuleOp module,
                                                  StringRef kind) {
  Attribute given = module->getDiscardableAttr(kTargetAttrName);
  auto target = dyn_cast_if_present<kernel::TargetAttr>(given);
  if (!given || (target && target.getKind() == kind))
    return target;
  return emitError(module.getLoc())
         << kTargetAttrName << " is " << given
         << ", but this pipeline needs a #kernel.target<\"" << kind
         << "\", {...}>; choose another target, or remove the attribute";
}

static StringRef getLaunchName(LaunchOp launch) {
  auto name = launch->getAttrOfType<StringAttr>(kKernelNameAttrName);
  return name ? name.getValue() : "a kernel";
}

static bool agreesWith(DictionaryAttr schedule, DictionaryAttr given) {
  return llvm::all_of(given, [&](NamedAttribute entry) {
    return schedule.get(entry.getName()) == entry.getValue();
  });
}

namespace {
struct Choice : Candidate {
  StringRef origin;
};

class ScheduleChooser {
public:
  ScheduleChooser(kernel::TargetAttr target, Scheduler &scheduler,
                  const ChooseOptions &options, const TuningFile &tuning)
      : target(target), scheduler(scheduler), options(options), tuning(tuning) {
  }

  LogicalResult schedule(LaunchOp launch) {
    FailureOr<DictionaryAttr> given = getGivenSchedule(launch);
    if (failed(given))
      return failure();
    FailureOr<Choice> choice = choose(launch, *given);
    if (failed(choice))
      return failure();
    launch->setDiscardableAttr(kScheduleAttrName, choice->schedule);
    if (InFlightRemark reason = remarkSchedule(launch.getLoc()))
      reason << remark::add("{0} gets {1} from {2}, at an estimated cost of "
                            "{3:f1} us",
                            getLaunchName(launch),
                            llvm::to_string(choice->schedule), choice->origin,
                            choice->nanoseconds / 1000);
    return success();
  }

  /// An entry that another kernel has used is not stale, whatever its name.
  void warnOfUnusedEntries() const {
    for (auto [launch, entry] : entriesOfSameName)
      if (!usedEntries.contains(entry))
        warnStale(launch, *entry)
            << "It is for another "
            << (entry->targetKey == targetKey ? "kernel" : "target");
  }

private:
  InFlightDiagnostic warnStale(LaunchOp launch,
                               const TuningEntry &entry) const {
    return emitWarning(launch.getLoc())
           << options.tuning << ":" << entry.line << ": the entry for "
           << getLaunchName(launch) << " is stale and is not used; run "
           << "hlo-tune again. ";
  }

  FailureOr<Choice> choose(LaunchOp launch, DictionaryAttr given) {
    if (std::optional<Candidate> tuned = findTuned(launch, given))
      return Choice{*tuned, "the tuning file"};
    StringRef origin = given.empty() ? "the cost model" : kScheduleAttrName;
    if (given.empty())
      if (DictionaryAttr proposed = askPluginSchedulers(launch, target)) {
        given = proposed;
        origin = "a plugin";
      }
    FailureOr<Candidate> cheapest = complete(launch, given);
    if (failed(cheapest))
      return failure();
    if (options.randomSeed) {
      SmallVector<Candidate> all = scheduler.enumerate(launch, given);
      // A kernel keeps its draw while the program around it is reduced.
      uint64_t draw = llvm::xxh3_64bits(getKernelKey(launch) +
                                        std::to_string(options.randomSeed));
      if (!all.empty())
        return Choice{all[draw % all.size()], "a random draw"};
    }
    return Choice{*cheapest, origin};
  }

  FailureOr<Candidate> complete(LaunchOp launch, DictionaryAttr given) {
    // Each of several equal kernels gets its own remarks.
    if (areRemarksEnabled(launch.getContext()))
      return scheduler.complete(launch, given);
    Candidate &cached = completed[{getKernelStructure(launch), given}];
    if (cached.schedule)
      return cached;
    FailureOr<Candidate> result = scheduler.complete(launch, given);
    if (succeeded(result))
      cached = *result;
    return result;
  }

  std::optional<Candidate> findTuned(LaunchOp launch, DictionaryAttr given) {
    if (tuning.getEntries().empty())
      return std::nullopt;
    const TuningEntry *entry = tuning.find(getKernelKey(launch), targetKey);
    if (!entry) {
      if (const TuningEntry *old = tuning.findByName(getLaunchName(launch)))
        entriesOfSameName.emplace_back(launch, old);
      return std::nullopt;
    }
    usedEntries.insert(entry);
    if (!agreesWith(entry->schedule, given))
      return std::nullopt;
    std::string reason;
    {
      ScopedDiagnosticHandler handler(launch.getContext(), [&](Diagnostic &d) {
        if (d.getSeverity() != DiagnosticSeverity::Error)
          return failure();
        reason = d.str();
        return success();
      });
      FailureOr<Candidate> result = complete(launch, entry->schedule);
      if (succeeded(result))
        return result;
    }
    warnStale(launch, *entry) << reason;
    return std::nullopt;
  }

  kernel::TargetAttr target;
  Scheduler &scheduler;
  const ChooseOptions &options;
  const TuningFile &tuning;
  std::string targetKey =
      tuning.getEntries().empty() ? "" : getTargetKey(target);
  DenseMap<std::pair<Attribute, Attribute>, Candidate> completed;
  DenseSet<const TuningEntry *> usedEntries;
  /// The launches that have no entry but one with their name.
  SmallVector<std::pair<LaunchOp, const TuningEntry *>> entriesOfSameName;
};
} // namespace

static LogicalResult scheduleLaunches(ModuleOp module, Scheduler &scheduler,
                                      const ChooseOptions &options) {
  llvm::Expected<TuningFile> tuning =
      options.tuning.empty()
          ? llvm::Expected<TuningFile>(TuningFile())
          : TuningFile::read(options.tuning, module.getContext());
  if (!tuning)
    return emitError(UnknownLoc::get(module.getContext()))
           << toString(tuning.takeError());
  ScheduleChooser chooser(
      module->getAttrOfType<kernel::TargetAttr>(kTargetAttrName), scheduler,
      options, *tuning);
  bool hasFailed = false;
  module.walk<WalkOrder::PreOrder>([&](LaunchOp launch) {
    if (launch.getNumResults() && failed(chooser.schedule(launch)))
      hasFailed = true;
    return WalkResult::skip();
  });
  chooser.warnOfUnusedEntries();
  return failure(hasFailed);
}

LogicalResult hlo::chooseSchedules(ModuleOp module, Scheduler &scheduler,
                                   const ChooseOptions &options) {
  LogicalResult result = failure();
  module.getContext()->executeAction(
      [&] { result = scheduleLaunches(module, scheduler, options); },
      ChooseSchedulesAction(module, scheduler));
  return result;
}
