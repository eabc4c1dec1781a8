#include "passes/linalg/Regions.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/scalar/ScalarOps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

static bool hasOneElement(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && tensor.getNumElements() == 1;
}

/// On tensors of one element, these do nothing.
static bool onlyMovesElements(Operation *op) {
  return isa<mhlo::BroadcastInDimOp, mhlo::BroadcastOp, mhlo::ReshapeOp,
             mhlo::ReverseOp, mhlo::SliceOp, mhlo::TransposeOp>(op);
}

static bool isScalarOp(Operation *op) {
  DenseElementsAttr value;
  return llvm::all_of(op->getOperandTypes(), hasOneElement) &&
         llvm::all_of(op->getResultTypes(), hasOneElement) &&
         (hasScalarForm(op) || onlyMovesElements(op) ||
          matchPattern(op, m_Constant(&value)));
}

bool lowering::isScalarRegion(Region &region) {
  return llvm::all_of(region.front().without_terminator(),
                      [](Operation &op) { return isScalarOp(&op); });
}

namespace {
/// Follows each value of a region as a scalar, as a tensor, or as both.
class RegionInliner {
public:
  explicit RegionInliner(LinalgBuilder &b) : b(b) {}

  Values run(Block &block, ValueRange arguments) {
    scalars.map(block.getArguments(), arguments);
    for (Operation &op : block.without_terminator()) {
      if (!isScalarOp(&op))
        cloneOnTensors(op);
      else if (op.getNumOperands() > 0)
        scalars.map(op.getResult(0), emitScalarOp(op));
      else
        getScalar(op.getResult(0));
    }
    return getScalars(block.getTerminator()->getOperands());
  }

private:
  Value emitScalarOp(Operation &op) {
    Values operands = getScalars(op.getOperands());
    return onlyMovesElements(&op)
               ? operands.front()
               : buildScalarOp(b, op.getLoc(), &op, operands);
  }

  void cloneOnTensors(Operation &op) {
    auto provide = [&](Value value) {
      if (tensors.contains(value) || !scalars.contains(value))
        return;
      Value tensor = tensor::FromElementsOp::create(
          b, getSignlessType(value.getType()), scalars.lookup(value));
      tensors.map(value, b.castTo(tensor, value.getType()));
    };
    llvm::for_each(op.getOperands(), provide);
    visitUsedValuesDefinedAbove(op.getRegions(),
                                [&](OpOperand *use) { provide(use->get()); });
    b.clone(op, tensors);
  }

  Value getScalar(Value value) {
    if (Value known = scalars.lookupOrNull(value))
      return known;
    DenseElementsAttr constant;
    Value scalar = matchPattern(value, m_Constant(&constant))
                       ? b.constant(constant.getSplatValue<Attribute>(),
                                    constant.getElementType())
                       : b.extract(b.toSignless(tensors.lookupOrDefault(value)),
                                   Indices(getRank(value)));
    scalars.map(value, scalar);
    return scalar;
  }

  Values getScalars(ValueRange values) {
    return llvm::map_to_vector<2>(
        values, [&](Value value) { return getScalar(value); });
  }

  LinalgBuilder &b;
  IRMapping scalars, tensors;
};
} // namespace

Values lowering::inlineRegion(LinalgBuilder &b, Region &region,
                              ValueRange scalars) {
  return RegionInliner(b).run(region.front(), scalars);
}

Type lowering::getArgumentElementType(Region &region, unsigned position) {
  return getElementTypeOrSelf(region.getArgument(position));
}

bool lowering::isSumRegion(Region &region) {
  Block &block = region.front();
  if (block.getNumArguments() != 2)
    return false;
  auto add = block.getTerminator()->getOperand(0).getDefiningOp<mhlo::AddOp>();
  return add && llvm::is_contained(add->getOperands(), block.getArgument(0)) &&
         llvm::is_contained(add->getOperands(), block.getArgument(1));
}

static bool computesOnTensors(linalg::LinalgOp op) {
  return op.hasPureTensorSemantics() &&
         op.getBlock()
             ->walk([](Operation *nested) {
               return llvm::any_of(nested->getResultTypes(),
                                   llvm::IsaPred<TensorType>)
                          ? WalkResult::interrupt()
                          : WalkResult::advance();
             })
             .wasInterrupted();
}

static void expandToLoops(IRRewriter &rewriter, linalg::LinalgOp op) {
  rewriter.setInsertionPoint(op);
  LinalgBuilder b(rewriter, op.getLoc());
  Indices counts;
  for (const Range &range : op.createLoopRanges(b, op.getLoc()))
    counts.push_back(
        b.index(getValueOrCreateConstantIndexOp(b, op.getLoc(), range.size)));

  auto iteration = [&](Indices point, ValueRange carried) {
    Values variables;
    for (const Index &index : point)
      variables.push_back(index.getValue(b));
    auto getPosition = [&](OpOperand *operand) {
      AffineMap map = op.getMatchingIndexingMap(operand);
      Indices position;
      for (unsigned axis : llvm::seq(map.getNumResults()))
        position.push_back(b.index(b.createOrFold<affine::AffineApplyOp>(
            map.getSubMap({axis}), variables)));
      return position;
    };

    IRMapping mapping;
    int64_t firstInit = op.getNumDpsInputs();
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
      Value source = op.isDpsInit(operand)
                         ? carried[operand->getOperandNumber() - firstInit]
                         : operand->get();
      mapping.map(op.getMatchingBlockArgument(operand),
                  op.isScalar(operand)
                      ? source
                      : b.extract(source, getPosition(operand)));
    }
    for (Operation &nested : op.getBlock()->without_terminator()) {
      if (auto index = dyn_cast<linalg::IndexOp>(nested))
        mapping.map(index.getResult(), variables[index.getDim()]);
      else
        b.clone(nested, mapping);
    }
    Values updated;
    for (OpOperand &yielded : op.getBlock()->getTerminator()->getOpOperands()) {
      unsigned i = yielded.getOperandNumber();
      updated.push_back(b.insert(mapping.lookupOrDefault(yielded.get()),
                                 carried[i],
                                 getPosition(op.getDpsInitOperand(i))));
    }
    return updated;
  };
  rewriter.replaceOp(op, b.loopNest(counts, op.getDpsInits(), iteration));
}

void lowering::expandTensorBodies(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](linalg::LinalgOp op) {
    if (computesOnTensors(op))
      expandToLoops(rewriter, op);
  });
}
