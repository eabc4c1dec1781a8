// The search for the schedules of a dot or a convolution.
// ContractionSchedules.cpp lists them, and ContractionCosts.cpp estimates them.

#ifndef HLO_PASSES_GPU_SCHEDULE_CONTRACTIONSEARCH_H
#define HLO_PASSES_GPU_SCHEDULE_CONTRACTIONSEARCH_H

#include "passes/gpu/schedule/Operands.h"
#include "passes/gpu/schedule/Search.h"

namespace mlir::hlo::simt {

class ContractionSearch {
public:
  ContractionSearch(Search &search, const Nest &nest);
  void listSchedules();

private:
  using Pair = std::array<int64_t, 2>;

  /// What does not depend on the schedule.
  struct Operand {
    bool isDepthMinor;
    /// The load width that fills an access.
    int64_t idealWidth;
    /// The instructions for each vector and for each element.
    double vectorWork = 0, elementWork = 0;
    /// The type that it is loaded as, if it is a GuardedLoad.
    Type loadedType;
    std::optional<StridedOperand> strided;
    /// The elements of a packed copy.
    double elementCount;
  };

  /// How the slices of an operand get to shared memory.
  enum class CopyMethod { Registers, Async, Tensor };

  /// A schedule whose keys are being chosen, and what follows from them.
  struct Plan {
    bool isWarpgroup() const {
      return intrinsic.family == MmaIntrinsic::Family::Warpgroup;
    }
    bool isScalar() const {
      return intrinsic.family == MmaIntrinsic::Family::Scalar;
    }
    int64_t countCopyThreads() const {
      return isWarpgroup() ? schedule.producerThreads : schedule.threads;
    }
    double countTiles() const {
      return static_cast<double>(loops.batch.countTiles()) *
             loops.outer[0].countTiles() * loops.outer[1].countTiles();
    }

    Schedule &schedule;
    const MmaIntrinsic &intrinsic;
    const ContractionLoops &loops;
    TileLayout layout;
    std::array<bool, 2> isPacked = {};
    std::array<CopyMethod, 2> methods = {};
  };

  /// Whether a thread transposes what it copies to shared memory.
  bool isTransposing(unsigned side, const MmaIntrinsic &intrinsic) const {
    return !operands[side].isDepthMinor && !intrinsic.hasTransposingReads();
  }
  bool suitsAsyncCopies(unsigned side, const MmaIntrinsic &intrinsic) const;
  bool suitsTensorCopies(unsigned side, const Plan &plan) const;

  // The values of each key.
  SmallVector<MmaIntrinsic> getIntrinsicChoices();
  SmallVector<Extents> getTileChoices(const MmaIntrinsic &intrinsic) const;
  Extents getSplitChoices();
  Extents getThreadChoices(const ContractionLoops &loops,
                           const MmaIntrinsic &intrinsic) const;
  std::optional<Pair> chooseSubgroupTile(const ContractionLoops &loops,
                                         const MmaIntrinsic &intrinsic,
                                         int64_t threads);
  SmallVector<bool, 2> getPackChoices(unsigned side, const Plan &plan) const;

  /// Each gives the reason why a value is illegal, or an empty string.
  std::string explainIllegalKeys() const;
  std::string explainIllegalIntrinsic(const MmaIntrinsic &intrinsic) const;
  std::string explainIllegalSplit(int64_t count) const;

  void listTileSchedules(const MmaIntrinsic &intrinsic, const Extents &tile,
                         int64_t splitK);
  void listSubgroupPipelines(Plan &plan);
  void listWarpgroupPipelines(Plan &plan);
  /// Chooses the remaining keys, and adds the schedule if it is legal.
  void addSchedule(Plan &plan);

  /// Each sets its keys, or returns false if a given one is illegal.
  bool chooseLoadWidths(Plan &plan);
  bool chooseLoopKeys(Plan &plan);
  bool chooseEpilogueKeys(Plan &plan);

  // In ContractionCosts.cpp.
  int64_t getSharedMemoryLimit() const;
  bool checkSharedMemory(Workload &workload, const Plan &plan);
  bool checkRegisters(Workload &workload, const Plan &plan);
  /// The instructions of one thread that copies, for a slice of both operands.
  double countCopyInstructions(const Plan &plan) const;
  double countCacheBytes(const Plan &plan) const;
  double estimateLoadCycles(const Plan &plan) const;
  void estimateSubgroupSlice(Workload &workload, const Plan &plan) const;
  void estimateWarpgroupSlice(Workload &workload, const Plan &plan) const;
  void estimateWorkload(Workload &workload, const Plan &plan) const;

  Search &search;
  const Schedule &given;
  const GpuTargetInfo &gpu;
  const Nest &nest;
  SmallVector<Contraction, 1> contractions;
  const Contraction &first;
  std::array<Operand, 2> operands;
  /// Whether the schedule may have `merge = "none"`, and whether its defaults
  /// may add launches.
  bool canOwnKernel, canAddLaunches;
  bool canVectorizeOperands, canVectorizeEpilogue;
  int64_t idealEpilogueWidth;
  double epilogueWork = 0, bytes;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_CONTRACTIONSEARCH_H
