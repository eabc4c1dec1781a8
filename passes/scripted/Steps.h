// The steps of the passes of this directory.

#ifndef HLO_PASSES_SCRIPTED_STEPS_H
#define HLO_PASSES_SCRIPTED_STEPS_H

#include "dialects/kernel/IndexExpr.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/support/Remarks.h"
#include "passes/support/Tiles.h"

namespace mlir::hlo::scripted {

// Support.cpp

/// Canonicalization, the folding of sizes, and CSE.
class Simplifier {
public:
  explicit Simplifier(MLIRContext *context);
  void run(Operation *root) const;

private:
  FrozenRewritePatternSet patterns;
};

/// Whether `op` is in a user's own GPU kernel.
bool isInDeviceCode(Operation *op);

/// The ops of type `Op` outside users' own GPU kernels, inner before outer.
template <typename Op>
SmallVector<Op> collectHostOps(Operation *root) {
  SmallVector<Op> ops;
  root->walk([&](Op op) {
    if (!isInDeviceCode(op))
      ops.push_back(op);
  });
  return ops;
}

/// Whether `op` has no effect, and takes and gives only scalars.
bool isScalarOp(Operation *op);
bool isDefinedIn(Value value, Operation *op);
/// Has the loops of each `scf.forall` count from zero in steps of one.
void normalizeForalls(Operation *root);
/// Builds a nest that copies `source` to the memref `target`, in `launch`.
void buildCopyNest(kernel::LaunchOp launch, Value source, Value target,
                   ArrayRef<OpFoldResult> sizes);

// BufferOps.cpp

/// Turns Linalg ops on buffers into launches, or into loops in a GPU kernel.
void lowerLinalgOnBuffers(func::FuncOp function);

// LowerPacks.cpp

LogicalResult lowerPacks(func::FuncOp function);

// Panels.cpp

/// Packs, ahead of the tile loops, the operands that the tiles' products would
/// read with large strides.
void packPanels(func::FuncOp function);

// TileLoops.cpp

/// Whether `op` updates what a `scf.for` carries, or a slice of that.
bool updatesLoopTile(Operation *op);
/// Turns `scf.for` loops that update disjoint tiles into `scf.forall`.
void parallelizeTileLoops(func::FuncOp function, bool forGpu);
/// Makes that loop of each `scf.forall` the innermost whose consecutive tiles
/// share the most data.
void orderTileLoops(func::FuncOp function);
/// Gives the last, partial tile of the outermost loops that have a small one
/// code of its own. Returns whether there was such a loop.
bool peelPartialTiles(func::FuncOp function, bool forGpu);
/// Has `scf.for` loops carry only the slice or vector that they update.
void hoistSubsets(func::FuncOp function);

// ReductionLoops.cpp

/// Makes a loop over the tiles of a reduction a loop of that reduction, so that
/// the accumulators stay in registers.
void foldReductionLoops(func::FuncOp function, bool forGpu);

// RaiseVectors.cpp

/// Replaces vector code by Linalg ops on tensors of the vectors' shapes.
void raiseVectors(func::FuncOp function, bool forGpu);

// LowerVectors.cpp

/// Turns a `vector.mask` around a transfer into its operand. Upstream's folding
/// of `tensor.cast` would put a second op in the region.
void lowerMaskedTransfers(func::FuncOp function);
/// Has transfers access whole tensors, since fusion would copy a slice.
void foldSlicesIntoTransfers(func::FuncOp function);
/// For the vector code on buffers that stays as it was written.
void lowerVectorContractions(func::FuncOp function);

// TileLaunches.cpp

/// Has launches write tiles in place.
void forwardDestinations(func::FuncOp function);
/// Gives the nests of `launch` static extents where those have upper bounds,
/// and guards their accesses.
void boundExtents(kernel::LaunchOp launch);
/// Makes the loops of inner `scf.forall` ops those of the launch in them.
void sinkInnerForalls(func::FuncOp function);

// Threads.cpp

LogicalResult outlineForalls(ModuleOp module);
LogicalResult lowerThreadCalls(ModuleOp module);

// Workgroups.cpp

void prepareWorkgroups(func::FuncOp function);

} // namespace mlir::hlo::scripted

#endif // HLO_PASSES_SCRIPTED_STEPS_H
