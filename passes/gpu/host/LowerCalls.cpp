// The stock gpu-to-llvm would convert the whole module, make a stream for each
// launch and wait for it. This rewrites only the gpu ops, for one queue.

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/gpu/Buffers.h"
#include "passes/gpu/Passes.h"
#include "passes/gpu/host/SpillArguments.h"
#include "passes/target/rocdl/Conventions.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LOWERGPUCALLSPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

namespace {
class CallLowering {
public:
  CallLowering(ModuleOp module, bool wordArguments)
      : module(module), wordArguments(wordArguments),
        b(module.getLoc(), module.getContext()), types(module.getContext()),
        pointer(b.getType<LLVM::LLVMPointerType>()) {
    types.addTypeAttributeConversion(
        [&](BaseMemRefType, gpu::AddressSpaceAttr) {
          return b.getI64IntegerAttr(0);
        });
  }

  LogicalResult lower(Operation *op) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    return llvm::TypeSwitch<Operation *, LogicalResult>(op)
        .Case<gpu::AllocOp, gpu::DeallocOp, gpu::MemcpyOp, gpu::MemsetOp,
              gpu::WaitOp, gpu::LaunchFuncOp, memref::GetGlobalOp>(
            [&](auto typed) {
              if (failed(checkAddressable(op)))
                return failure();
              LogicalResult result = rewrite(typed);
              return success(succeeded(result) && !hasClash);
            })
        .Default(success());
  }

  /// Erases the lowered ops. Their tokens must have gone only to one another.
  LogicalResult finish() {
    for (Operation *op : llvm::reverse(lowered)) {
      if (!op->use_empty())
        return op->getUsers().begin()->emitOpError(
            "takes a gpu.async.token, which only gpu ops may");
      op->erase();
    }
    for (auto &[kernel, hostTypes] : spilledTypes)
      simt::loadArgumentsFromTable(kernel, hostTypes);
    if (!spilledTypes.empty())
      rocdl::recordArgumentCounts(module);
    return success();
  }

private:
  Value call(StringRef name, ValueRange arguments, Type result = nullptr) {
    FailureOr<LLVM::LLVMFuncOp> callee = LLVM::lookupOrCreateFn(
        b, module, name, llvm::to_vector(arguments.getTypes()),
        result ? result : b.getType<LLVM::LLVMVoidType>(), /*isVarArg=*/false,
        /*isReserved=*/true, &symbols);
    hasClash |= failed(callee);
    if (failed(callee))
      return getNull();
    return LLVM::CallOp::create(b, *callee, arguments).getResult();
  }

  /// Also the name of the one queue.
  Value getNull() { return LLVM::ZeroOp::create(b, pointer); }

  Value getWord(int64_t value) {
    return LLVM::ConstantOp::create(b, b.getI64Type(), value);
  }

  Value castTo(Type type, Value value) {
    if (value.getType() == type)
      return value;
    return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  }

  LogicalResult checkAddressable(Operation *op) {
    for (TypeRange list :
         {TypeRange(op->getOperands()), TypeRange(op->getResults())})
      for (Type type : list)
        if (isa<MemRefType>(type) && !types.convertType(type))
          return emitError(op->getLoc()) << "the host cannot address " << type;
    return success();
  }

  Value toLLVM(Value value) {
    return castTo(types.convertType(value.getType()), value);
  }

  Value toGeneric(Value address) {
    if (address.getType() == pointer)
      return address;
    return LLVM::AddrSpaceCastOp::create(b, pointer, address);
  }

  Value getStart(Value buffer) {
    return toGeneric(MemRefDescriptor(toLLVM(buffer))
                         .bufferPtr(b, b.getLoc(), types,
                                    cast<MemRefType>(buffer.getType())));
  }

  Value countElements(Value buffer) {
    auto type = cast<MemRefType>(buffer.getType());
    if (type.hasStaticShape())
      return getWord(type.getNumElements());
    MemRefDescriptor descriptor(toLLVM(buffer));
    Value count = getWord(1);
    for (int64_t i = 0; i < type.getRank(); ++i)
      count = LLVM::MulOp::create(b, count, descriptor.size(b, b.getLoc(), i));
    return count;
  }

  Value toBytes(Value count, Type type) {
    Type element = types.convertType(getElementTypeOrSelf(type));
    Value end = LLVM::GEPOp::create(b, pointer, element, getNull(), count);
    return LLVM::PtrToIntOp::create(b, b.getI64Type(), end);
  }

  LogicalResult checkContiguous(Operation *op) {
    for (Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()) && !simt::isContiguous(operand))
        return op->emitOpError() << "needs contiguous buffers, but is given "
                                 << operand.getType();
    return success();
  }

  LogicalResult rewrite(gpu::AllocOp op) {
    MemRefType type = op.getType();
    if (!type.getLayout().isIdentity())
      return op.emitOpError("must have the identity layout");
    Location loc = op.getLoc();
    auto result = MemRefDescriptor::poison(b, loc, types.convertType(type));
    Value count = getWord(1);
    for (int64_t i : llvm::reverse(llvm::seq(type.getRank()))) {
      Value size =
          type.isDynamicDim(i)
              ? toLLVM(op.getDynamicSizes()[type.getDynamicDimIndex(i)])
              : getWord(type.getDimSize(i));
      result.setSize(b, loc, i, size);
      result.setStride(b, loc, i, count);
      count = LLVM::MulOp::create(b, count, size);
    }
    Value isShared =
        LLVM::ConstantOp::create(b, b.getI8Type(), op.getHostShared());
    Value bytes = toBytes(count, type);
    Value address = call("mgpuMemAlloc", {bytes, getNull(), isShared}, pointer);
    if (result.getElementPtrType() != pointer)
      address =
          LLVM::AddrSpaceCastOp::create(b, result.getElementPtrType(), address);
    result.setAllocatedPtr(b, loc, address);
    result.setAlignedPtr(b, loc, address);
    result.setConstantOffset(b, loc, 0);
    op.getMemref().replaceAllUsesWith(castTo(type, result));
    lowered.push_back(op);
    return success();
  }

  LogicalResult rewrite(gpu::DeallocOp op) {
    Value address = toGeneric(
        MemRefDescriptor(toLLVM(op.getMemref())).allocatedPtr(b, op.getLoc()));
    call("mgpuMemFree", {address, getNull()});
    lowered.push_back(op);
    return success();
  }

  LogicalResult rewrite(gpu::MemcpyOp op) {
    if (failed(checkContiguous(op)))
      return failure();
    call("mgpuMemcpy",
         {getStart(op.getDst()), getStart(op.getSrc()),
          toBytes(countElements(op.getSrc()), op.getSrc().getType()),
          getNull()});
    lowered.push_back(op);
    return success();
  }

  LogicalResult rewrite(gpu::MemsetOp op) {
    Type type = op.getValue().getType();
    unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
    if (width != 16 && width != 32)
      return op.emitOpError() << "takes 16 or 32 bits, but is given " << type;
    if (failed(checkContiguous(op)))
      return failure();
    Value bits =
        LLVM::BitcastOp::create(b, b.getIntegerType(width), op.getValue());
    call(width == 16 ? "mgpuMemset16" : "mgpuMemset32",
         {getStart(op.getDst()), bits, countElements(op.getDst()), getNull()});
    lowered.push_back(op);
    return success();
  }

  LogicalResult rewrite(gpu::WaitOp op) {
    if (!op.getAsyncToken())
      call("mgpuStreamSynchronize", getNull());
    lowered.push_back(op);
    return success();
  }

  LogicalResult rewrite(memref::GetGlobalOp op) {
    if (!op->removeAttr(kOnDeviceAttrName))
      return success();
    auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
    b.setInsertionPointAfter(op);
    Value bytes = toBytes(countElements(op), op.getType());
    Value address = call("hlo_gpu_constant", {getStart(op), bytes}, pointer);
    Value device =
        castTo(op.getType(), MemRefDescriptor::fromStaticShape(
                                 b, op.getLoc(), types, op.getType(), address));
    for (OpOperand *use : uses)
      use->set(device);
    return success();
  }

  Value toWord(Value value) {
    Type type = value.getType(), word = b.getI64Type();
    if (isa<LLVM::LLVMPointerType>(type) || type == word)
      return value;
    if (isa<FloatType>(type))
      return toWord(LLVM::BitcastOp::create(
          b, b.getIntegerType(type.getIntOrFloatBitWidth()), value));
    return LLVM::ZExtOp::create(b, word, value);
  }

  /// Replaces the `arguments` that do not fit with a table, which it returns.
  Value spillArguments(FunctionOpInterface kernel,
                       SmallVectorImpl<Value> &arguments) {
    std::optional<size_t> first =
        simt::findFirstSpilledArgument(ValueRange(arguments).getTypes());
    if (!first)
      return nullptr;
    ValueRange spilled = ValueRange(arguments).drop_front(*first);
    spilledTypes[kernel] = llvm::to_vector(spilled.getTypes());
    Value table = simt::createArgumentTable(
        b, spilled, [&](StringRef name, ValueRange operands, Type result) {
          return call(name, operands, result);
        });
    arguments.truncate(*first);
    arguments.push_back(table);
    return table;
  }

  /// With these the runtime can keep a copy of the arguments, for a graph.
  void passArgumentSizes(TypeRange argumentTypes) {
    std::string sizes;
    DataLayout layout;
    for (Type type : argumentTypes) {
      uint64_t bytes = layout.getTypeSize(type);
      if (bytes > UINT8_MAX)
        return;
      sizes.push_back(static_cast<char>(bytes));
    }
    sizes.push_back(0);
    LLVM::GlobalOp &global = argumentSizeTables[sizes];
    if (!global) {
      OpBuilder detached(b.getContext());
      global = LLVM::GlobalOp::create(
          detached, b.getLoc(),
          LLVM::LLVMArrayType::get(b.getI8Type(), sizes.size()),
          /*isConstant=*/true, LLVM::Linkage::Private, "argument_sizes",
          b.getStringAttr(sizes));
      symbols.getSymbolTable(module).insert(global);
    }
    call("hlo_gpu_set_argument_sizes",
         LLVM::AddressOfOp::create(b, global).getResult());
  }

  LogicalResult rewrite(gpu::LaunchFuncOp op) {
    // A descriptor takes several parameters, so the count tells the convention.
    auto kernel =
        symbols.lookupSymbolIn<FunctionOpInterface>(module, op.getKernel());
    if (!wordArguments && !isa_and_nonnull<LLVM::LLVMFuncOp>(kernel))
      return op.emitOpError("needs its kernel in the LLVM dialect, to match "
                            "its calling convention");
    bool isBare =
        wordArguments || kernel.getNumArguments() == op.getNumKernelOperands();
    SmallVector<Value> arguments;
    for (Value operand : op.getKernelOperands()) {
      auto type = dyn_cast<MemRefType>(operand.getType());
      if (!type)
        arguments.push_back(wordArguments ? toWord(toLLVM(operand))
                                          : toLLVM(operand));
      else if (isBare)
        arguments.push_back(
            MemRefDescriptor(toLLVM(operand)).alignedPtr(b, op.getLoc()));
      else
        MemRefDescriptor::unpack(b, op.getLoc(), toLLVM(operand), type,
                                 arguments);
    }
    auto convert = [&](gpu::KernelDim3 size) {
      return gpu::KernelDim3{toLLVM(size.x), toLLVM(size.y), toLLVM(size.z)};
    };
    if (op.hasClusterSize())
      return op.emitOpError("has a cluster size, which the runtime lacks");
    gpu::KernelDim3 grid = convert(op.getGridSizeOperandValues());
    gpu::KernelDim3 block = convert(op.getBlockSizeOperandValues());
    // The launch puts its arguments on the stack, where a loop would pile them.
    Value stack = LLVM::StackSaveOp::create(b, pointer);
    Value table = wordArguments ? nullptr : spillArguments(kernel, arguments);
    if (!wordArguments)
      passArgumentSizes(ValueRange(arguments).getTypes());
    gpu::LaunchFuncOp::create(b, op.getKernel(), grid, block,
                              op.getDynamicSharedMemorySize(), arguments,
                              getNull());
    if (table)
      call("mgpuMemFree", {table, getNull()});
    LLVM::StackRestoreOp::create(b, stack);
    lowered.push_back(op);
    return success();
  }

  ModuleOp module;
  bool wordArguments;
  ImplicitLocOpBuilder b;
  LLVMTypeConverter types;
  Type pointer;
  SymbolTableCollection symbols;
  SmallVector<Operation *> lowered;
  llvm::StringMap<LLVM::GlobalOp> argumentSizeTables;
  llvm::MapVector<FunctionOpInterface, SmallVector<Type>> spilledTypes;
  /// Whether the program defines a runtime function's name as something else.
  bool hasClash = false;
};

struct LowerGpuCalls final : hlo::impl::LowerGpuCallsPassBase<LowerGpuCalls> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk([&](Operation *op) { ops.push_back(op); });
    CallLowering lowering(getOperation(), wordArguments);
    for (Operation *op : ops)
      if (failed(lowering.lower(op)))
        return signalPassFailure();
    if (failed(lowering.finish()))
      signalPassFailure();
  }
};
} // namespace
