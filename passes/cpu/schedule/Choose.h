// The searches that fill in a schedule, and the cost model that they minimize.
// It counts instructions, in which stalls and cache misses are included.

#ifndef HLO_PASSES_CPU_SCHEDULE_CHOOSE_H
#define HLO_PASSES_CPU_SCHEDULE_CHOOSE_H

#include "passes/cpu/Target.h"
#include "passes/cpu/schedule/LaunchRewriter.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::hlo::cpu {

constexpr double kInstructionsPerCycle = 2;

/// What is decided already about the loops of one nest.
struct LoopConstraints {
  /// The iterations of the loop of `iv` in one tile; 1 if `iv` is null.
  double estimateExtent(Value iv) const;
  /// Writes `lanes` and `unroll` on the loops.
  void apply() const;

  DenseMap<Value, int64_t> lanes, unroll;
  /// The loops that `tile` cuts, with their tile sizes.
  DenseMap<Value, int64_t> extents;
  /// The parallel loop with lanes; null if none may have any.
  std::optional<Value> vectorLoop;
  /// For each operand of a contraction.
  std::array<std::optional<bool>, 2> packs;
  /// Whether a packed operand serves all the tiles that read it.
  bool keepsPanels = true;
  int64_t dotProductLength = 1;
};

//===----------------------------------------------------------------------===//
// Steps
//===----------------------------------------------------------------------===//

/// How many lanes suit the element types of `nest` along `iv`.
int64_t chooseLanes(kernel::ParallelOp nest, Value iv, const Target &target,
                    const LoopConstraints &constraints);

/// Sets the step of every loop in `nest`. Gives the instructions it will run.
double chooseSteps(kernel::ParallelOp nest, const Target &target,
                   const LoopConstraints &constraints);
/// The instructions that `nest` runs with the steps that it has.
double estimateSteps(kernel::ParallelOp nest, const Target &target,
                     const LoopConstraints &constraints);

/// A contraction as outer products: `rows` elements of one factor, broadcast,
/// times a few vectors of the other along `columns`.
struct RegisterTile {
  kernel::Contraction contraction;
  /// Loop variables; `rows` may be null.
  Value rows, columns;
  LoopStep rowStep, columnStep;
  /// Which of the factors is read in vectors.
  unsigned vectorFactor;
  bool packsVectors;
  double instructions;
};
std::optional<RegisterTile>
chooseRegisterTile(kernel::ParallelOp nest, const Target &target,
                   const LoopConstraints &constraints);

//===----------------------------------------------------------------------===//
// Cache blocks
//===----------------------------------------------------------------------===//

/// A tile of a contraction that holds many register tiles.
struct CacheBlocks {
  /// The tile size of each loop that has one. Those of the reduction do not
  /// depend on the core count, so neither do the bits of a result.
  llvm::MapVector<Value, int64_t> sizes;
  /// The parallel loops, as their tiles are nested.
  SmallVector<Value> order;
  /// For each operand.
  std::array<std::optional<bool>, 2> packs;
  /// If not empty, the only loops that have steps.
  DenseMap<Value, LoopStep> steps;
};
/// A quick test that comes before `chooseCacheBlocks`.
bool mayNeedCacheBlocks(const kernel::Contraction &contraction,
                        const Target &target);
/// For a nest that reads a large matrix once: several distant rows at a time.
std::optional<CacheBlocks> chooseStreamBlocks(kernel::ParallelOp nest,
                                              const Target &target);
/// Gives nothing where tiles of one register tile are as good.
std::optional<CacheBlocks> chooseCacheBlocks(const Member &main,
                                             const RegisterTile &tile,
                                             int64_t dotProductLength,
                                             bool hasConstantPanel,
                                             const Target &target);

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

struct EstimatedMember : Member {
  double instructions = 0;
  /// Whether its steps are those of a register tile, which tiling must keep.
  bool isRegisterTiled = false;
  /// The axes along which the vectors of that tile change.
  llvm::SmallBitVector panelAxes = {};
};

/// Writes the entries of `tile` that make `size` the tile size of `iv`.
void setTileSize(LaunchSchedule &schedule, const LaunchLoops &loops,
                 const LaunchRewriter &rewriter, unsigned source, Value iv,
                 int64_t size);

/// Fills in `tile_order` and `tile`, and with the latter `threads`.
void chooseTiles(ArrayRef<EstimatedMember> members, const LaunchLoops &loops,
                 const LaunchRewriter &rewriter, const Target &target,
                 LaunchSchedule &schedule);

struct LaunchCost {
  double getNanoseconds(const Target &target, bool usesThreads) const;

  double instructions = 0, tileCount = 1;
  /// Those of `instructions` that each further thread runs again.
  double repeatedInstructions = 0;
  /// What is read and written beyond the L2 cache.
  double memoryBytes = 0;
  double scratchBytes = 0;
};
/// The cost of a launch in the `cpu.*` form, whose nests are `members`.
LaunchCost estimateLaunch(kernel::LaunchOp launch, ArrayRef<Member> members,
                          const LaunchSchedule &schedule, const Target &target);

/// Completes and checks `schedule`, by expanding it on a copy of `launch`. With
/// `explains`, a fast path that it does not take gets a remark.
FailureOr<LaunchCost> chooseSchedule(kernel::LaunchOp launch,
                                     const LaunchLoops &loops,
                                     LaunchSchedule &schedule,
                                     const Target &target, SymbolTable *symbols,
                                     bool explains);

/// Partial schedules that keep the keys of `given`, and differ in others from
/// `best`, which is its completion. Not all of them are legal.
std::vector<LaunchSchedule> createVariants(const LaunchLoops &loops,
                                           const LaunchSchedule &given,
                                           const LaunchSchedule &best,
                                           const Target &target);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_SCHEDULE_CHOOSE_H
