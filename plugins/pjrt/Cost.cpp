#include "plugins/pjrt/Cost.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::hlo::pjrt {
static double countElements(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  double count = type ? 1 : 0;
  for (int64_t size : type ? type.getShape() : ArrayRef<int64_t>())
    count *= ShapedType::isDynamic(size) ? 1 : size;
  return count;
}

static double countBytes(ValueRange values) {
  double byteCount = 0;
  for (Value value : values) {
    Type element = getElementTypeOrSelf(value);
    auto complex = dyn_cast<ComplexType>(element);
    Type real = complex ? complex.getElementType() : element;
    if (real.isIntOrFloat())
      byteCount += countElements(value) * (complex ? 2 : 1) *
                   llvm::divideCeil(real.getIntOrFloatBitWidth(), 8);
  }
  return byteCount;
}

static double getDimensionSize(Value value, int64_t dim) {
  return std::max<int64_t>(cast<ShapedType>(value.getType()).getDimSize(dim),
                           1);
}

static double countFlops(Operation *op) {
  using namespace stablehlo;
  return TypeSwitch<Operation *, double>(op)
      .Case([](DotGeneralOp dot) {
        double count = 2 * countElements(dot.getResult());
        for (int64_t dim :
             dot.getDotDimensionNumbers().getLhsContractingDimensions())
          count *= getDimensionSize(dot.getLhs(), dim);
        return count;
      })
      .Case([](ConvolutionOp convolution) {
        return 2 * countElements(convolution.getResult()) *
               countElements(convolution.getRhs()) /
               getDimensionSize(convolution.getRhs(),
                                convolution.getDimensionNumbers()
                                    .getKernelOutputFeatureDimension());
      })
      .Case([](ReduceOp reduce) { return countElements(reduce.getOperand(0)); })
      .Case([](ReduceWindowOp reduce) {
        return countElements(reduce.getResult(0)) *
               llvm::product_of(reduce.getWindowDimensions());
      })
      .Default([](Operation *op) {
        return op->hasTrait<mlir::OpTrait::Elementwise>() && op->getNumResults()
                   ? countElements(op->getResult(0))
                   : 0;
      });
}

static double countAccessedBytes(Operation *op) {
  using namespace stablehlo;
  if (op->hasTrait<mlir::OpTrait::IsTerminator>() ||
      isa<ConstantOp, WhileOp, IfOp, CaseOp, func::CallOp>(op))
    return 0;
  // These touch only a part of their first operand.
  if (isa<SliceOp, DynamicSliceOp, GatherOp>(op))
    return 2 * countBytes(op->getResults());
  if (isa<DynamicUpdateSliceOp, ScatterOp>(op))
    return 2 * countBytes(op->getOperands().drop_front());
  return countBytes(op->getOperands()) + countBytes(op->getResults());
}

namespace {
struct CostEstimator {
  ProgramCost estimate(Operation *function) {
    // A recursive call finds this entry.
    auto [entry, isNew] = costs.try_emplace(function, ProgramCost{0, 0, true});
    if (!isNew)
      return entry->second;
    ProgramCost cost;
    function->walk([&](Operation *op) {
      cost.flopCount += countFlops(op);
      cost.accessedBytes += countAccessedBytes(op);
      cost.hasLoop |= isa<stablehlo::WhileOp>(op);
      auto call = dyn_cast<func::CallOp>(op);
      if (Operation *callee =
              call ? symbols.lookupNearestSymbolFrom(op, call.getCalleeAttr())
                   : nullptr) {
        ProgramCost calleeCost = estimate(callee);
        cost.flopCount += calleeCost.flopCount;
        cost.accessedBytes += calleeCost.accessedBytes;
        cost.hasLoop |= calleeCost.hasLoop;
      }
    });
    return costs[function] = cost;
  }

  SymbolTableCollection symbols;
  DenseMap<Operation *, ProgramCost> costs;
};
} // namespace

ProgramCost estimateCost(func::FuncOp function) {
  return CostEstimator().estimate(function);
}
} // namespace mlir::hlo::pjrt
