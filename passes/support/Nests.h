// Building, reshaping and measuring the loop nests of the kernel dialect.

#ifndef HLO_PASSES_SUPPORT_NESTS_H
#define HLO_PASSES_SUPPORT_NESTS_H

#include "dialects/kernel/IndexExpr.h"

namespace mlir::kernel {

/// Builds loops of type `Op` over those `extents` that are not 1, and moves `b`
/// into them. `ivs` gets an entry for every extent.
template <typename Op, typename... Args>
Op enterLoops(OpBuilder &b, Location loc, ArrayRef<OpFoldResult> extents,
              Subscripts &ivs, Args... args) {
  auto kept = llvm::filter_to_vector(
      extents, [](OpFoldResult extent) { return !isOneInteger(extent); });
  auto op = Op::create(b, loc, args..., kept);
  b.setInsertionPointToStart(op.getBody());
  unsigned next = 0;
  for (OpFoldResult extent : extents)
    ivs.push_back(isOneInteger(extent)
                      ? IndexExpr(0)
                      : IndexExpr::of(op.getBody()->getArgument(next++)));
  return op;
}

/// Puts loops over `extents` in the place of `count` loops from `first` on.
/// `getOldIvs` expresses the old variables in the new ones.
void replaceLoops(LoopOpInterface loops, unsigned first, unsigned count,
                  ArrayRef<OpFoldResult> extents,
                  function_ref<Subscripts(ArrayRef<IndexExpr>)> getOldIvs);

/// Clones the ops within `scope` that `value` follows from, and gives its copy.
Value cloneComputation(OpBuilder &b, Value value, Operation *scope,
                       IRMapping &mapping);

/// Erases the ops within `root` whose only effect is results that nothing uses.
void eraseDeadCode(Operation *root);

/// Composes subscripts, folds scalar code and drops what is unused.
void simplifyNests(Operation *root);

/// Splits loops so that the divisions in addresses go away.
void splitDividedLoops(ParallelOp nest);

/// Orders the loops of a reduction as its operands lie in memory.
void sortLoopsByStride(ReduceOp reduce);

/// Joins neighbouring loops that walk every buffer as one loop would. `approve`
/// gets the position of the outer one, just before they are joined.
void coalesceLoops(ParallelOp nest,
                   function_ref<bool(LoopOpInterface, unsigned)> approve = {});

SmallVector<ParallelOp> getNests(LaunchOp launch);
/// The positions of the loops that `nest` has in common with the rest of its
/// launch: all of them, if it is alone.
SmallVector<int64_t> getSharedLoops(ParallelOp nest);
SmallVector<Access> getAccesses(Operation *root);

/// Where an access lands, in elements from the start of its buffer.
struct Address {
  /// The part whose strides are constants.
  IndexExpr offset;
  /// The other subscripts, each with its dimension.
  SmallVector<std::pair<unsigned, IndexExpr>, 1> dynamicallyStrided;

  /// How far a step of `iv` moves, if that is a constant. Loaded subscripts
  /// that follow from `iv` are for the caller to rule out.
  std::optional<int64_t> getStride(Value iv) const;
};
Address getAddress(Access access);

/// Whether `subscripts` are too large to substitute into others. A reshape
/// copies them all into each new one, so a chain's would grow exponentially.
bool hasManyTerms(ArrayRef<IndexExpr> subscripts);

/// A sum of products of two loads, each perhaps converted first.
struct Contraction {
  ReduceOp reduce;
  std::array<Value, 2> factors;
  std::array<LoadOp, 2> loads;
};
/// Matches only where a parallel loop reuses one of the loads.
std::optional<Contraction> matchContraction(ReduceOp reduce);
std::optional<Contraction> findContraction(ParallelOp nest);

/// Whether the iterations depend on one another through memory.
bool isScatter(SequenceOp sequence);

/// The reduction that `op` is a step of, if it is one.
std::optional<vector::CombiningKind> getCombiningKind(Operation *op);
Value buildNeutralElement(OpBuilder &b, Location loc,
                          vector::CombiningKind kind, Type type);

/// The bytes that an element takes in memory.
int64_t getElementBytes(Type type);

/// For cost models: the product of `extents`, with a guess for dynamic ones.
double estimateCount(ArrayRef<int64_t> extents);
/// The extent of the loop over `iv`, or 1 if that is null.
double estimateExtent(Value iv);
/// How often `op` runs its regions.
double estimateTrips(Operation *op);
/// The instructions that one scalar op takes, without its regions.
double estimateCost(Operation *op);
/// The scalar instructions that all of `op` runs.
double estimateWork(Operation *op);

/// The iterations of the innermost loops in `op`, its own included. Saturates,
/// and is the largest value where a count is unknown.
int64_t countSteps(Operation *op);

} // namespace mlir::kernel

#endif // HLO_PASSES_SUPPORT_NESTS_H
