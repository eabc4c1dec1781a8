// Linalg ops on buffers, as a script leaves them that bufferizes by itself.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "passes/bufferize/Buffers.h"
#include "passes/fusion/Element.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::kernel;

/// A back end assumes that the different buffers of a launch do not overlap.
static bool hasDisjointBuffers(linalg::LinalgOp op) {
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    auto type = dyn_cast<MemRefType>(operand.get().getType());
    if (!type)
      return true;
    return type.isStrided() &&
           llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
             if (init.get() == operand.get())
               return op.getMatchingIndexingMap(&init) ==
                      op.getMatchingIndexingMap(&operand);
             return getRootBuffer(init.get()) != getRootBuffer(operand.get());
           });
  });
}

/// Builds the launch from a temporary copy of `op` that works on tensors.
static bool replaceWithLaunch(linalg::LinalgOp op) {
  Location loc = op.getLoc();
  OpBuilder b(op);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    if (!isa<MemRefType>(operand.getType()))
      return operand;
    return Value(bufferization::ToTensorOp::create(
        b, loc, memref::getTensorTypeFromMemRefType(operand.getType()),
        operand));
  });
  ValueRange inits = ArrayRef(operands).take_back(op.getNumDpsInits());
  Operation *onTensors = clone(b, op, inits.getTypes(), operands);
  bool hasElements = classifyElement(onTensors).has_value();
  if (hasElements) {
    SmallVector<OpFoldResult> extents = buildResultExtents(onTensors);
    auto launch = LaunchOp::create(b, loc);
    b.setInsertionPointToStart(launch.getBody());
    Subscripts ivs;
    enterLoops<ParallelOp>(b, loc, extents, ivs);
    for (auto [element, buffer] :
         llvm::zip_equal(buildElement(b, onTensors, ivs), op.getDpsInits()))
      createStore(b, loc, element, buffer, ivs);
    for (auto [tensor, buffer] : llvm::zip_equal(operands, op->getOperands()))
      tensor.replaceUsesWithIf(
          buffer, [](OpOperand &use) { return isa<LoadOp>(use.getOwner()); });
    simplifyNests(launch);
    launch->walk(sortLoopsByStride);
    op->erase();
  }
  onTensors->erase();
  return hasElements;
}

void scripted::lowerLinalgOnBuffers(func::FuncOp function) {
  function.walk([](linalg::LinalgOp op) {
    if (!op.hasPureBufferSemantics())
      return;
    if (!isInDeviceCode(op)) {
      if (hasDisjointBuffers(op) && replaceWithLaunch(op))
        return;
      remarkSlowPath(op.getLoc(), "LinalgOnBuffers")
          << "runs as scalar loops on one thread: its buffers may overlap, or "
             "its body or indexing maps are not those of a kernel";
    } else if (linalg::isaContractionOpInterface(op)) {
      remarkSlowPath(op.getLoc(), "MatrixInstructions")
          << "a product in a gpu.launch runs as scalar loops on each thread; "
             "for matrix instructions, leave the scf.forall to the pipeline";
    }
    IRRewriter rewriter(op);
    if (succeeded(linalg::linalgOpToLoops(rewriter, op)))
      op->erase();
  });
}
