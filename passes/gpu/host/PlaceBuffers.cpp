#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/gpu/Buffers.h"
#include "passes/gpu/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static void copy(ImplicitLocOpBuilder &b, Value to, Value from) {
  gpu::MemcpyOp::create(b, /*asyncToken=*/Type(), ValueRange(), to, from);
}

static Value allocateOnDevice(ImplicitLocOpBuilder &b, MemRefType type,
                              ValueRange sizes) {
  return gpu::AllocOp::create(b, type, /*asyncToken=*/Type(), ValueRange(),
                              sizes, ValueRange())
      .getMemref();
}

static void freeOnDevice(ImplicitLocOpBuilder &b, Value buffer) {
  gpu::DeallocOp::create(b, /*asyncToken=*/Type(), ValueRange(), buffer);
}

/// Whether `op` makes a global or a stack slot that no kernel ever sees.
static bool staysOnHost(Operation *op) {
  return isa_and_nonnull<memref::GetGlobalOp, memref::AllocaOp>(op) &&
         llvm::all_of(op->getUsers(), [](Operation *user) {
           return isa<memref::LoadOp, memref::StoreOp, memref::CopyOp,
                      memref::AtomicRMWOp, gpu::MemcpyOp>(user);
         });
}

/// Has a load or a store work on a stack slot, copied from or to the device.
template <typename Op>
static void accessThroughCopy(Op op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  MemRefType type = op.getMemRefType();
  Value element = op.getMemRef();
  if (type.getRank() != 0) {
    SmallVector<OpFoldResult> ones(type.getRank(), b.getIndexAttr(1));
    SmallVector<OpFoldResult> at = getAsOpFoldResult(op.getIndices());
    element = memref::SubViewOp::create(
        b,
        memref::SubViewOp::inferRankReducedResultType({}, type, at, ones, ones),
        element, at, ones, ones);
  }
  auto entry = OpBuilder::atBlockBegin(
      &op->template getParentOfType<func::FuncOp>().front());
  Value slot = memref::AllocaOp::create(
      entry, op.getLoc(), MemRefType::get({}, type.getElementType()));
  op.getMemrefMutable().assign(slot);
  op.getIndicesMutable().clear();
  if (isa<memref::LoadOp>(op))
    return copy(b, slot, element);
  b.setInsertionPointAfter(op);
  copy(b, element, slot);
}

static Value stripUnrankedCast(Value buffer) {
  auto cast = buffer.getDefiningOp<memref::CastOp>();
  return cast && isa<UnrankedMemRefType>(buffer.getType()) ? cast.getSource()
                                                           : buffer;
}

/// The elements of `buffer` in a row, if it is a reshape to an unknown rank.
static Value undoUnrankedReshape(ImplicitLocOpBuilder &b, Value buffer) {
  auto reshape = buffer.getDefiningOp<memref::ReshapeOp>();
  if (!reshape || isa<MemRefType>(buffer.getType()) ||
      !isContiguous(reshape.getSource()))
    return buffer;
  return flatten(b, reshape.getSource()).flat;
}

static SmallVector<Value> getDynamicSizes(const FlatView &view) {
  auto cast = view.flat.getDefiningOp<memref::ReinterpretCastOp>();
  return cast ? SmallVector<Value>(cast.getSizes()) : SmallVector<Value>();
}

/// `flat`, with the layout that `view` found in `original`.
static Value restoreLayout(ImplicitLocOpBuilder &b, Value flat,
                           const FlatView &view, Value original) {
  if (flat.getType() == original.getType() && view.flat == original)
    return flat;
  return memref::ReinterpretCastOp::create(
      b, cast<MemRefType>(original.getType()), flat, view.offset, view.sizes,
      view.strides);
}

/// Hands host copies of its buffers to a function that is defined elsewhere.
static LogicalResult callThroughCopies(func::CallOp call, func::FuncOp callee) {
  ImplicitLocOpBuilder before(call.getLoc(), call);
  ImplicitLocOpBuilder after(call.getLoc(), call->getNextNode());
  for (OpOperand &operand : call->getOpOperands()) {
    Value buffer = stripUnrankedCast(operand.get());
    if (isa<UnrankedMemRefType>(buffer.getType()))
      return call.emitOpError("passes a device buffer of unknown rank to the "
                              "host; give it a ranked type");
    if (!isa<MemRefType>(buffer.getType()))
      continue;
    auto access = callee.getArgAttrOfType<StringAttr>(
        operand.getOperandNumber(),
        bufferization::BufferizationDialect::kBufferAccessAttrName);
    FlatView view = flatten(before, buffer);
    Value host = memref::AllocOp::create(
        before, cast<MemRefType>(view.flat.getType()), getDynamicSizes(view));
    // A strided buffer's gaps are copied back as well, so they must be read.
    if (!access || access != "write" || !isContiguous(buffer))
      copy(before, host, view.flat);
    if (!access || access != "read")
      copy(after, view.flat, host);
    memref::DeallocOp::create(after, host);
    Value argument = restoreLayout(before, host, view, buffer);
    if (argument.getType() != operand.get().getType())
      argument =
          memref::CastOp::create(before, operand.get().getType(), argument);
    operand.set(argument);
  }
  for (Value result : call.getResults()) {
    if (isa<UnrankedMemRefType>(result.getType()))
      return call.emitOpError("returns a host buffer of unknown rank, which "
                              "cannot be copied to the device");
    if (!isa<MemRefType>(result.getType()))
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    FlatView view = flatten(after, result);
    Value device = allocateOnDevice(
        after, cast<MemRefType>(view.flat.getType()), getDynamicSizes(view));
    copy(after, device, view.flat);
    memref::DeallocOp::create(after, result);
    device = restoreLayout(after, device, view, result);
    for (OpOperand *use : uses)
      use->set(device);
  }
  return success();
}

static bool accessesBuffer(Operation *op) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  return effects &&
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>) &&
         (effects.hasEffect<MemoryEffects::Read>() ||
          effects.hasEffect<MemoryEffects::Write>());
}

static LogicalResult place(Operation *op, SymbolTable &symbols) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto replace = [&](ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
    return success();
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](memref::AllocOp alloc) {
        return replace(
            allocateOnDevice(b, alloc.getType(), alloc.getDynamicSizes()));
      })
      .Case([&](memref::AllocaOp alloca) {
        Value buffer =
            allocateOnDevice(b, alloca.getType(), alloca.getDynamicSizes());
        b.setInsertionPoint(op->getBlock()->getTerminator());
        freeOnDevice(b, buffer);
        return replace(buffer);
      })
      .Case([&](memref::DeallocOp dealloc) {
        freeOnDevice(b, stripUnrankedCast(dealloc.getMemref()));
        return replace({});
      })
      .Case([&](memref::GetGlobalOp) {
        op->setAttr(kOnDeviceAttrName, b.getUnitAttr());
        return success();
      })
      .Case([&](memref::CopyOp whole) {
        Value to = undoUnrankedReshape(b, whole.getTarget());
        Value from = undoUnrankedReshape(b, whole.getSource());
        if (!isContiguous(to) || !isContiguous(from))
          return LogicalResult(op->emitOpError(
              "copies device buffers that may have gaps; give them ranked "
              "types and run hlo-gpu-fit-launches"));
        copy(b, to, from);
        return replace({});
      })
      .Case<memref::LoadOp, memref::StoreOp>([&](auto access) {
        accessThroughCopy(access);
        return success();
      })
      .Case([&](memref::ReshapeOp reshape) {
        // Only the shape is read, and it is the host that reads it.
        Value shape = reshape.getShape();
        Value host = memref::AllocOp::create(
            b, memref::getMixedSizes(b, op->getLoc(), shape),
            getElementTypeOrSelf(shape));
        copy(b, host, shape);
        reshape.getShapeMutable().assign(host);
        b.setInsertionPointAfter(op);
        memref::DeallocOp::create(b, host);
        return success();
      })
      .Case<gpu::HostRegisterOp, gpu::HostUnregisterOp>(
          [&](auto) { return replace({}); })
      .Case([&](func::CallOp call) {
        auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
        return callee && callee.isExternal() ? callThroughCopies(call, callee)
                                             : success();
      })
      .Default([&](Operation *) -> LogicalResult {
        if (isa<gpu::GPUDialect>(op->getDialect()) || !accessesBuffer(op))
          return success();
        return op->emitOpError("would run on the host, but its buffers are on "
                               "the device; move it into a gpu.launch");
      });
}

namespace {
struct PlaceBuffers final : hlo::impl::PlaceBuffersPassBase<PlaceBuffers> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      DenseSet<Value> onHost;
      function.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (staysOnHost(op))
          onHost.insert(op->getResult(0));
        else if (!isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp>(
                     op) ||
                 !onHost.contains(op->getOperand(!isa<memref::LoadOp>(op))))
          ops.push_back(op);
        return isa<gpu::LaunchOp>(op) ? WalkResult::skip()
                                      : WalkResult::advance();
      });
    }
    SymbolTable symbols(getOperation());
    for (Operation *op : ops)
      if (failed(place(op, symbols)))
        signalPassFailure();
  }
};
} // namespace
