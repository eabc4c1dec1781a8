#include "passes/bufferize/VerifyBuffers.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/support/Nests.h"
#include "passes/support/Signature.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;

static constexpr StringLiteral kEmittedType = "hlo.emitted_type";

/// Whether the elements of `type` are a known number of adjacent ones.
static bool isStaticAndDense(ShapedType type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return type.hasStaticShape() &&
         (!buffer || buffer.getLayout().isIdentity()) &&
         isa<IntegerType, IndexType, FloatType, ComplexType>(
             type.getElementType());
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

std::optional<ByteRange> kernel::getByteRange(memref::ViewOp view) {
  MemRefType type = view.getType();
  std::optional<int64_t> begin = getConstantIntValue(view.getByteShift());
  int64_t end;
  if (!begin || !isStaticAndDense(type) ||
      llvm::AddOverflow(
          *begin,
          type.getNumElements() * getElementBytes(type.getElementType()), end))
    return std::nullopt;
  return ByteRange{*begin, end};
}

static LogicalResult verifyView(memref::ViewOp view) {
  MemRefType source = view.getSource().getType();
  std::optional<ByteRange> range = getByteRange(view);
  if (!range || !source.hasStaticShape() ||
      (range->begin >= 0 && range->end <= source.getNumElements()))
    return success();
  return emitError(view.getLoc())
         << "this view of type " << view.getType() << " covers bytes ["
         << range->begin << ", " << range->end << ") of a buffer of "
         << source.getNumElements()
         << " bytes; enlarge the buffer, or edit before hlo-plan-memory";
}

static LogicalResult verifyReinterpretCast(memref::ReinterpretCastOp cast) {
  auto source = dyn_cast<MemRefType>(cast.getSource().getType());
  MemRefType type = cast.getType();
  // The cast starts from the base pointer, of which a view's type says nothing.
  Operation *producer = cast.getSource().getDefiningOp();
  bool isWhole =
      !producer ||
      isa<memref::AllocOp, memref::GetGlobalOp, memref::ViewOp, gpu::AllocOp>(
          producer);
  if (!isWhole || !source || !source.getRank() || !isStaticAndDense(source) ||
      !isStaticAndDense(type) ||
      type.getNumElements() <= source.getNumElements())
    return success();
  return emitError(cast.getLoc())
         << "this cast to " << type << " covers " << type.getNumElements()
         << " elements, but " << source << " has " << source.getNumElements()
         << "; change sizes at the 'linalg' stage or earlier";
}

static SmallVector<Type> getBufferTypes(Operation *op) {
  return llvm::filter_to_vector(op->getOperandTypes(),
                                llvm::IsaPred<BaseMemRefType>);
}

void kernel::recordEmittedType(Operation *op) {
  op->setDiscardableAttr(
      kEmittedType, StringAttr::get(op->getContext(), hlo::formatStorageTypes(
                                                          getBufferTypes(op))));
}

static LogicalResult verifyEmittedType(Operation *op) {
  auto recorded = op->getAttrOfType<StringAttr>(kEmittedType);
  SmallVector<Type> types = getBufferTypes(op);
  if (!recorded || recorded == hlo::formatStorageTypes(types))
    return success();
  return emitError(op->getLoc())
         << "a kernel that was emitted for " << recorded.getValue()
         << " is given " << TypeRange(types)
         << "; change sizes at the 'linalg' stage or earlier, or remove "
         << kEmittedType << " if the kernel was edited to match";
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

namespace {
/// Evaluates indices at the iteration that takes `offset` furthest up or down.
/// Unlike an interval, a real iteration cannot give a false alarm.
class ExtremeIteration {
public:
  ExtremeIteration(const IndexExpr &offset, bool isHighest)
      : offset(offset), isHighest(isHighest) {}

  std::optional<int64_t> evaluate(const IndexExpr &expr) {
    int64_t sum = expr.getOffset();
    for (const IndexExpr::Term &term : expr.getTerms()) {
      std::optional<int64_t> factor = evaluate(term.atom);
      if (!factor || llvm::MulOverflow(*factor, term.coefficient, *factor) ||
          llvm::AddOverflow(sum, *factor, sum))
        return std::nullopt;
    }
    return sum;
  }

  /// Whether no branch or empty loop may skip `op` in this iteration.
  bool reaches(Operation *op) {
    while (auto loops = dyn_cast<LoopOpInterface>(op = op->getParentOp()))
      for (OpFoldResult extent : loops.getExtents())
        if (evaluate(IndexExpr::of(extent)).value_or(1) <= 0)
          return false;
    return isa<LaunchOp>(op);
  }

private:
  std::optional<int64_t> evaluate(const IndexExpr::Atom &atom) {
    if (atom.value) {
      if (auto known = values.find(atom.value); known != values.end())
        return known->second;
      std::optional<int64_t> value = evaluateValue(atom.value);
      return values[atom.value] = value;
    }
    std::optional<int64_t> dividend = evaluate(*atom.dividend);
    if (!dividend)
      return std::nullopt;
    return atom.isRemainder ? llvm::mod(*dividend, atom.divisor)
                            : llvm::divideFloorSigned(*dividend, atom.divisor);
  }

  std::optional<int64_t> evaluateValue(Value value) {
    if (getLoopExtent(value)) {
      auto loops = cast<LoopOpInterface>(value.getParentBlock()->getParentOp());
      std::optional<int64_t> extent = evaluate(IndexExpr::of(
          loops.getExtents()[cast<BlockArgument>(value).getArgNumber()]));
      if (!extent)
        return std::nullopt;
      return (offset.getCoefficient(value) >= 0) == isHighest ? *extent - 1 : 0;
    }
    // The origin or the extent of a last tile.
    auto minimum = value.getDefiningOp<arith::MinSIOp>();
    if (!minimum)
      return std::nullopt;
    std::optional<int64_t> lhs = evaluate(IndexExpr::of(minimum.getLhs()));
    std::optional<int64_t> rhs = evaluate(IndexExpr::of(minimum.getRhs()));
    return lhs && rhs ? std::min(lhs, rhs) : std::nullopt;
  }

  const IndexExpr &offset;
  bool isHighest;
  DenseMap<Value, std::optional<int64_t>> values;
};
} // namespace

static LogicalResult verifyAccess(Access access) {
  ShapedType type = access.getType();
  if (!isStaticAndDense(type) || !type.getNumElements())
    return success();
  IndexExpr offset = getAddress(access).offset;
  for (bool isHighest : {true, false}) {
    ExtremeIteration iteration(offset, isHighest);
    std::optional<int64_t> index = iteration.evaluate(offset);
    if (index && (*index < 0 || *index >= type.getNumElements()) &&
        iteration.reaches(access))
      return emitError(access->getLoc())
             << "'" << access->getName() << "' reaches element " << *index
             << " of " << type << ", which has " << type.getNumElements()
             << "; make the loop extents, the subscripts and the type agree";
  }
  return success();
}

/// The most elements that kernels store to `buffer`, if nothing else writes it
/// and all their loops have constant extents.
static std::optional<uint64_t> countStoredElements(Value buffer) {
  uint64_t total = 0;
  for (Operation *user : buffer.getUsers()) {
    if (isa<LoadOp, func::ReturnOp>(user))
      continue;
    if (!isa<StoreOp>(user))
      return std::nullopt;
    uint64_t count = 1;
    for (Operation *parent = user->getParentOp(); !isa<func::FuncOp>(parent);
         parent = parent->getParentOp()) {
      if (isa<LaunchOp, scf::IfOp>(parent))
        continue;
      auto loops = dyn_cast<LoopOpInterface>(parent);
      if (!loops || ShapedType::isDynamicShape(loops.getStaticExtents()))
        return std::nullopt;
      for (uint64_t extent : loops.getStaticExtents())
        count = llvm::SaturatingMultiply(count, extent);
    }
    total = llvm::SaturatingAdd(total, count);
  }
  return total;
}

/// The uninitialized buffer that kernels fill to make `result`, or null.
static Value findFreshBuffer(Value result) {
  if (result.getDefiningOp<memref::AllocOp>())
    return result;
  auto launch = result.getDefiningOp<LaunchOp>();
  if (!launch)
    return nullptr;
  unsigned index = cast<OpResult>(result).getResultNumber();
  return launch.getOperand(index).getDefiningOp<tensor::EmptyOp>()
             ? launch.getBody()->getArgument(index)
             : nullptr;
}

/// A type that an edit has enlarged leaves the loops as they were.
static LogicalResult verifyResultsAreWritten(func::ReturnOp op) {
  for (auto [index, result] : llvm::enumerate(op.getOperands())) {
    Value buffer = findFreshBuffer(result);
    if (!buffer || !isStaticAndDense(cast<ShapedType>(buffer.getType())))
      continue;
    uint64_t size = cast<ShapedType>(buffer.getType()).getNumElements();
    uint64_t count = countStoredElements(buffer).value_or(0);
    if (count && count < size)
      return emitError(result.getLoc())
             << "result " << index << ", " << result.getType() << ", has "
             << size << " elements, but kernels store at most " << count
             << "; make the loop extents and the type agree";
  }
  return success();
}

/// A back end cuts all nests into the tiles of one of them.
static LogicalResult verifySharedLoops(LaunchOp launch) {
  std::optional<SmallVector<int64_t>> expected;
  for (ParallelOp nest : getNests(launch)) {
    if (!nest.getShared())
      continue;
    auto extents = llvm::map_to_vector(*nest.getShared(), [&](int64_t index) {
      return nest.getStaticExtents()[index];
    });
    if (expected && failed(verifyCompatibleShape(extents, *expected)))
      return emitError(nest.getLoc())
             << "this nest shares loops of extents [" << extents
             << "], but the one before shares [" << *expected
             << "]; make them agree, or set shared = array<i64> on all nests";
    expected = std::move(extents);
  }
  return success();
}

LogicalResult kernel::verifyBuffers(ModuleOp module) {
  SetVector<func::FuncOp> planned;
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (isa<LaunchOp, gpu::LaunchFuncOp>(op))
      if (auto function = op->getParentOfType<func::FuncOp>())
        planned.insert(function);
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case(verifyView)
        .Case(verifyReinterpretCast)
        .Case<UnrealizedConversionCastOp, gpu::LaunchFuncOp>(verifyEmittedType)
        .Case(verifyResultsAreWritten)
        .Case(verifySharedLoops)
        .Case<LoadOp, StoreOp>(verifyAccess)
        .Default(success());
  });
  SymbolTableCollection symbols;
  return success(!result.wasInterrupted() &&
                 llvm::all_of(planned, [&](func::FuncOp function) {
                   return succeeded(verifyMemoryPlan(function, symbols));
                 }));
}
