// What a target supplies to have its kernels scheduled, checked and tuned.

#ifndef HLO_PASSES_SCHEDULE_SCHEDULER_H
#define HLO_PASSES_SCHEDULE_SCHEDULER_H

#include "dialects/kernel/KernelOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "passes/support/Attributes.h"

namespace mlir::hlo {
/// A complete and legal `hlo.schedule`.
struct Candidate {
  DictionaryAttr schedule;
  /// The cost model's estimate for one run of the kernel.
  double nanoseconds = 0;
};

/// Neither function changes the IR. `given` holds the keys that are decided
/// already, and is never null. Launches with one `getKernelStructure` share
/// their results.
class Scheduler {
public:
  virtual ~Scheduler() = default;

  /// The cheapest schedule that agrees with `given`, or an error at `launch`
  /// with the value and its limit. A complete `given` comes back as it is.
  virtual FailureOr<Candidate> complete(kernel::LaunchOp launch,
                                        DictionaryAttr given) = 0;

  /// Schedules that agree with `given`, which `complete` accepts, in any order.
  virtual SmallVector<Candidate> enumerate(kernel::LaunchOp launch,
                                           DictionaryAttr given) = 0;
};

/// The `hlo.schedule` of `launch`, or an empty dictionary if it has none.
FailureOr<DictionaryAttr> getGivenSchedule(kernel::LaunchOp launch);

/// The module's `hlo.target`, which must be of `kind`; null if it has none.
FailureOr<kernel::TargetAttr> getGivenTarget(ModuleOp module, StringRef kind);

struct ChooseOptions {
  /// The path of a tuning file, or empty.
  std::string tuning;
  /// If it is not 0, each kernel gets a random legal schedule.
  uint64_t randomSeed = 0;
};

/// Completes the `hlo.schedule` of each launch on tensors. The user's keys come
/// first, then a tuning file's, then a plugin's. `module` has its `hlo.target`.
LogicalResult chooseSchedules(ModuleOp module, Scheduler &scheduler,
                              const ChooseOptions &options);
} // namespace mlir::hlo

#endif // HLO_PASSES_SCHEDULE_SCHEDULER_H
