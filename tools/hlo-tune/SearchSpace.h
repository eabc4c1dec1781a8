// A program's distinct kernels, and the order in which to try their schedules.

#ifndef HLO_TOOLS_HLO_TUNE_SEARCHSPACE_H
#define HLO_TOOLS_HLO_TUNE_SEARCHSPACE_H

#include "passes/schedule/Scheduler.h"

#include <random>

namespace mlir::hlo {
/// The launches that one entry of a tuning file applies to.
class TunableKernel {
public:
  /// Lists the legal schedules, once. `first` is tried before the others.
  void enumerate(Scheduler &scheduler, DictionaryAttr first = {});
  /// Adds the schedules that keep what `best` has changed, or a part of it. A
  /// scheduler lists a sample, which lies around its own choice.
  void enumerateAroundBest(Scheduler &scheduler);
  size_t getUntriedCount() const { return untried.size(); }
  size_t getTriedCount() const { return triedCount; }
  /// The untried schedule of the lowest estimated cost.
  const Candidate &getCheapestUntried() const { return untried.front(); }

  /// Takes turns: by the cost model, nearest to `best`, and at random.
  DictionaryAttr takeNextCandidate(std::mt19937_64 &generator);

  std::string key;
  /// The `hlo.name` of each launch.
  SmallVector<std::string> names;
  /// The launch for which the user has fixed the fewest keys, and those keys.
  kernel::LaunchOp launch;
  DictionaryAttr given;
  /// What the compiler chooses without a tuning file.
  Candidate defaultChoice;
  DictionaryAttr best;

private:
  void addCandidates(ArrayRef<Candidate> candidates);

  std::vector<Candidate> untried;
  /// The schedules that have been added, and the keys that they were listed
  /// for.
  DenseSet<Attribute> listed, enumeratedKeys;
  size_t triedCount = 0;
};

/// `module` is at the `fused` stage, and has its `hlo.target`.
FailureOr<std::vector<TunableKernel>> findTunableKernels(ModuleOp module,
                                                         Scheduler &scheduler);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_TUNE_SEARCHSPACE_H
