// A scf.forall on the CPU.

#include "passes/scripted/Steps.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;

/// Replaces `forall` by a call of a function of a range of its iterations.
static void outlineForall(scf::ForallOp forall, SymbolTable &symbols) {
  Location loc = forall.getLoc();
  IRRewriter b(forall);
  SmallVector<Value> bounds = forall.getUpperBound(b);
  Value zero = arith::ConstantIndexOp::create(b, loc, 0);
  Value count = arith::ConstantIndexOp::create(b, loc, 1);
  for (Value bound : bounds)
    count = b.createOrFold<arith::MulIOp>(
        loc, count, b.createOrFold<arith::MaxSIOp>(loc, bound, zero));

  auto tiles = func::FuncOp::create(loc, "tiles", b.getFunctionType({}, {}));
  tiles.setPrivate();
  tiles->setAttr(kTileFunctionAttrName, b.getUnitAttr());
  symbols.insert(tiles);
  Block *entry = b.createBlock(
      &tiles.getBody(), {}, {b.getIndexType(), b.getIndexType()}, {loc, loc});
  Value step = arith::ConstantIndexOp::create(b, loc, 1);
  auto loop = scf::ForOp::create(b, loc, entry->getArgument(0),
                                 entry->getArgument(1), step);
  func::ReturnOp::create(b, loc);
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> ivs(bounds.size());
  Value rest = loop.getInductionVar();
  for (auto [iv, bound] : llvm::reverse(llvm::zip(ivs, bounds))) {
    iv = arith::RemUIOp::create(b, loc, rest, bound);
    rest = arith::DivUIOp::create(b, loc, rest, bound);
  }
  b.eraseOp(forall.getTerminator());
  b.inlineBlockBefore(forall.getBody(), loop.getBody()->getTerminator(), ivs);

  SetVector<Value> used;
  loop->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (!isDefinedIn(operand, tiles))
        used.insert(operand);
  });
  SmallVector<Value> operands = {zero, count};
  b.setInsertionPoint(loop);
  for (Value value : used) {
    Operation *producer = value.getDefiningOp();
    Value inside;
    if (producer && (producer->hasTrait<OpTrait::ConstantLike>() ||
                     isa<memref::GetGlobalOp>(producer))) {
      inside = b.clone(*producer)->getResult(0);
    } else {
      operands.push_back(value);
      inside = entry->addArgument(value.getType(), value.getLoc());
    }
    replaceAllUsesInRegionWith(value, inside, loop.getRegion());
  }
  tiles.setType(b.getFunctionType(entry->getArgumentTypes(), {}));

  b.setInsertionPoint(forall);
  auto call = func::CallOp::create(b, loc, tiles, operands);
  call->setAttr(kOnThreadsAttrName, b.getUnitAttr());
  call->setAttr(kKernelNameAttrName, tiles.getSymNameAttr());
  forall.erase();
}

LogicalResult scripted::outlineForalls(ModuleOp module) {
  normalizeForalls(module);
  SymbolTable symbols(module);
  IRRewriter rewriter(module.getContext());
  for (scf::ForallOp forall : collectHostOps<scf::ForallOp>(module)) {
    if (forall.getNumResults())
      return forall.emitOpError("works on tensors; run hlo-bufferize first");
    rewriter.setInsertionPoint(forall);
    if (forall->getParentOfType<scf::ForallOp>() ||
        forall->getParentOfType<ModuleOp>() != module) {
      if (failed(scf::forallToForLoop(rewriter, forall)))
        return failure();
    } else {
      outlineForall(forall, symbols);
    }
  }
  return success();
}

//===----------------------------------------------------------------------===//
// The call of the runtime
//===----------------------------------------------------------------------===//

static Value castValue(ImplicitLocOpBuilder &b, Type type, Value value) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

/// A task of hlo_parallel_for that makes `call`, with operands from its
/// context.
static LLVM::LLVMFuncOp buildTask(func::CallOp call,
                                  LLVM::LLVMStructType contextType,
                                  SymbolTable &symbols) {
  ImplicitLocOpBuilder b(call.getLoc(), call.getContext());
  auto task = LLVM::LLVMFuncOp::create(
      b, (call.getCallee() + "_task").str(),
      LLVM::LLVMFunctionType::get(
          b.getType<LLVM::LLVMVoidType>(),
          {b.getType<LLVM::LLVMPointerType>(), b.getI64Type(), b.getI64Type()}),
      LLVM::Linkage::Internal);
  task.setPrivate();
  symbols.insert(task);
  Block *entry = task.addEntryBlock(b);
  b.setInsertionPointToStart(entry);
  Value context = LLVM::LoadOp::create(b, contextType, entry->getArgument(0));
  SmallVector<Value> operands(entry->getArguments().drop_front());
  for (int64_t field : llvm::seq(contextType.getBody().size()))
    operands.push_back(LLVM::ExtractValueOp::create(b, context, field));
  for (auto [operand, type] : llvm::zip(operands, call.getOperandTypes()))
    operand = castValue(b, type, operand);
  func::CallOp::create(b, call.getCallee(), TypeRange(), operands);
  LLVM::ReturnOp::create(b, ValueRange());
  return task;
}

static LogicalResult lowerThreadCall(func::CallOp call, SymbolTable &symbols,
                                     const LLVMTypeConverter &converter) {
  SmallVector<Type> types;
  if (call.getNumResults() || call.getNumOperands() < 2 ||
      !call.getOperand(0).getType().isIndex() ||
      !isZeroInteger(call.getOperand(0)) ||
      !call.getOperand(1).getType().isIndex() ||
      failed(converter.convertTypes(call.getOperandTypes(), types)))
    return call.emitOpError()
           << "with " << kOnThreadsAttrName << " needs no results, the index 0 "
           << "and a count as its first operands, and types that LLVM has";
  ImplicitLocOpBuilder b(call.getLoc(), call);
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  FailureOr<LLVM::LLVMFuncOp> parallelFor = LLVM::lookupOrCreateFn(
      b, symbols.getOp(), "hlo_parallel_for",
      {pointer, pointer, b.getI64Type()}, b.getType<LLVM::LLVMVoidType>(),
      /*isVarArg=*/false, /*isReserved=*/true);
  if (failed(parallelFor))
    return failure();

  auto contextType = LLVM::LLVMStructType::getLiteral(
      b.getContext(), ArrayRef(types).drop_front(2));
  auto atEntry = ImplicitLocOpBuilder::atBlockBegin(
      call.getLoc(), &call->getParentOfType<FunctionOpInterface>().front());
  Value address = LLVM::AllocaOp::create(
      atEntry, pointer, contextType,
      LLVM::ConstantOp::create(atEntry, b.getI64Type(), 1));
  Value context = LLVM::PoisonOp::create(b, contextType);
  for (auto [field, type] : llvm::enumerate(contextType.getBody()))
    context = LLVM::InsertValueOp::create(
        b, context, castValue(b, type, call.getOperand(field + 2)),
        static_cast<int64_t>(field));
  LLVM::StoreOp::create(b, context, address);
  Value task =
      LLVM::AddressOfOp::create(b, buildTask(call, contextType, symbols));
  Value count = castValue(b, b.getI64Type(), call.getOperand(1));
  LLVM::CallOp::create(b, *parallelFor, ValueRange{task, address, count});
  call.erase();
  return success();
}

LogicalResult scripted::lowerThreadCalls(ModuleOp module) {
  SymbolTable symbols(module);
  LLVMTypeConverter converter(module.getContext());
  return success(llvm::all_of(
      collectHostOps<func::CallOp>(module), [&](func::CallOp call) {
        return !call->hasAttr(kOnThreadsAttrName) ||
               succeeded(lowerThreadCall(call, symbols, converter));
      }));
}
