// Expands a schedule into the `cpu.*` form. Nothing here makes a decision.

#ifndef HLO_PASSES_CPU_SCHEDULE_LAUNCHREWRITER_H
#define HLO_PASSES_CPU_SCHEDULE_LAUNCHREWRITER_H

#include "mlir/IR/SymbolTable.h"
#include "passes/cpu/schedule/LaunchSchedule.h"

namespace mlir::hlo::cpu {

/// A nest of the launch that is being rewritten.
struct Member {
  kernel::ParallelOp nest;
  /// The nest of the schedule that it is a part of, and which part.
  unsigned source = 0;
  Role role = Main;
  /// Its loop along each axis of the launch. A nest that packs an operand has
  /// none along the axes that reuse the operand.
  SmallVector<Value> axes = {};
};

/// Each function reads only the keys that it obeys, so the chooser can call
/// them on a copy of a launch while it fills the schedule in.
class LaunchRewriter {
public:
  /// With `isTrial` no constant is created. `symbols` may be null on tensors.
  LaunchRewriter(kernel::LaunchOp launch, const LaunchLoops &loops,
                 const LaunchSchedule &schedule, SymbolTable *symbols,
                 bool isTrial);

  /// Calls the functions below, for a complete schedule.
  LogicalResult expand();

  /// Obeys `compare_as_integers` and `collapse` for nest `index`.
  Member prepareNest(unsigned index);
  /// Obeys `constant_panel_width`. Gives the loop over the columns of a panel.
  FailureOr<Value> packConstant(Member &main, Value vectorLoop);
  /// Moves the contraction of `main` into a nest of its own, which takes its
  /// place. Gives what is left.
  FailureOr<Member> separateEpilogue(Member &main, Value &vectorLoop);
  /// Checks `dot_product_length`, and gives the reduction an even length.
  LogicalResult prepareDotProducts(const Member &main);
  /// Obeys `pack_lhs` and `pack_rhs`, and appends their nests to `members`.
  LogicalResult packOperands(const Member &main, Value vectorLoop,
                             SmallVectorImpl<Member> &members);
  /// Obeys `tile`, `tile_order` and `stages`. Gives the nest over the tiles, or
  /// null if there is only one.
  FailureOr<kernel::ParallelOp> createTiles(ArrayRef<Member> members,
                                            ArrayRef<Value> vectorLoops);
  /// Obeys `lanes` and `unroll`.
  LogicalResult applySteps(const Member &member);
  /// Obeys a `dot_product_length` of 2. Loop indices are invalid after it.
  void createDotProducts(ArrayRef<Member> members, const Member &main);

  /// Why `dot_product_length` must be 1, or an empty string.
  StringRef findDotProductConflict(const Member &main) const;
  bool hasConstantOperand(const Member &main, Value vectorLoop) const;
  /// Why `constant_panel_width` cannot be `width`, or an empty string.
  std::string findPanelConflict(const Member &main, Value vectorLoop,
                                int64_t width) const;
  /// Why no part of `reduce` can run before its nest, or an empty string.
  static StringRef findHoistingConflict(kernel::ReduceOp reduce);

  /// The index in NestLoops of the loop of `iv`, or of the innermost one of
  /// those that were collapsed into it. A loop over the panels of loop `index`
  /// has `~index`.
  static int64_t getLoopIndex(Value iv);
  static void setLoopIndices(Operation *loops, ArrayRef<int64_t> indices);
  /// The variable with that index, or null.
  static Value findLoop(kernel::ParallelOp nest, int64_t index);
  /// The indices of the loops that were collapsed into loop `index`.
  llvm::iota_range<int64_t> getCollapsedLoops(unsigned source,
                                              int64_t index) const {
    return llvm::seq(firstCollapsed[source][index], index + 1);
  }
  /// What `tile` restricts the loop of `iv` to; nothing if that stays whole.
  std::optional<int64_t> getTileSize(unsigned source, Value iv) const;
  /// Whether `tile` cuts the reduction of nest `source`.
  bool blocksReduction(const Member &main) const;

private:
  bool approveCollapse(unsigned source, kernel::LoopOpInterface op,
                       unsigned outer);
  int64_t getCollapsedTileSize(unsigned source, int64_t index) const;
  kernel::ReduceOp getTiledReduction(const Member &main) const;
  LogicalResult blockReduction(ArrayRef<Member> members, const Member &main,
                               Value vectorLoop);
  InFlightDiagnostic emitError(unsigned source, Role role = Main) const {
    return schedule.emitError(launch->getLoc(), source, role);
  }

  kernel::LaunchOp launch;
  const LaunchLoops &loops;
  const LaunchSchedule &schedule;
  SymbolTable *symbols;
  bool isTrial;
  SmallVector<kernel::ParallelOp> sourceNests;
  /// For each loop of each nest.
  SmallVector<Integers, 1> firstCollapsed;
};

/// The ops directly in the nest of `reduce` that it follows from, and itself.
DenseSet<Operation *> getDependencies(kernel::ReduceOp reduce);

/// A buffer of the launch with an element for each point of `ivs`.
Value createScratch(kernel::LaunchOp launch, ArrayRef<Value> ivs, Type element,
                    Location loc);

/// `ivs`, with `last` moved to the end if it is among them.
SmallVector<Value> moveToEnd(ValueRange ivs, Value last);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_SCHEDULE_LAUNCHREWRITER_H
