#include "passes/cpu/codegen/Captures.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/bufferize/VerifyBuffers.h"
#include "passes/cpu/codegen/Lanes.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::cpu;

Operation *cpu::callRuntime(ImplicitLocOpBuilder &b, ModuleOp module,
                            StringRef name, Type result, ValueRange arguments) {
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!function) {
    auto atTop = OpBuilder::atBlockBegin(module.getBody());
    function = LLVM::LLVMFuncOp::create(
        atTop, module.getLoc(), name,
        LLVM::LLVMFunctionType::get(result,
                                    llvm::to_vector(arguments.getTypes())));
  }
  return LLVM::CallOp::create(b, function, arguments);
}

Value Captures::pass(Value operand) {
  operands.push_back(operand);
  return entry.addArgument(operand.getType(), operand.getLoc());
}

ImplicitLocOpBuilder Captures::atEntry() {
  ImplicitLocOpBuilder b(launch.getLoc(), launch.getContext());
  // An anchor, so that what is built here stays in order and before the rest.
  if (!prologueEnd) {
    b.setInsertionPointToStart(&entry);
    prologueEnd = arith::ConstantIntOp::create(b, 0, 64);
  }
  b.setInsertionPoint(prologueEnd);
  return b;
}

Value Captures::getScalar(Value scalar, unsigned part) {
  if (Value known = numbers.lookup({scalar, part}))
    return known;
  ImplicitLocOpBuilder b = atEntry();
  Value value = scalar;
  if (isa<ComplexType>(scalar.getType()))
    value = part ? host.createOrFold<complex::ImOp>(scalar)
                 : host.createOrFold<complex::ReOp>(scalar);
  else if (scalar.getType().isIndex())
    value = host.createOrFold<arith::IndexCastOp>(b.getI64Type(), scalar);
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    value = b.clone(*constant)->getResult(0);
  else
    value = fromStorage(b, pass(toStorage(host, value)), value.getType());
  return numbers[{scalar, part}] = value;
}

Value Captures::getDescriptor(Value buffer) {
  auto cast = UnrealizedConversionCastOp::create(
      host, converter.convertType(buffer.getType()), buffer);
  kernel::recordEmittedType(cast);
  return cast.getResult(0);
}

Value Captures::buildHostPointer(Value buffer) {
  // Most buffers are places in the arena, which need no descriptor.
  auto view = buffer.getDefiningOp<memref::ViewOp>();
  if (auto shift =
          view ? getConstantIntValue(view.getByteShift()) : std::nullopt)
    return offsetPointer(host, buildHostPointer(view.getSource()),
                         host.getI8Type(), host.getIndexAttr(*shift));
  return MemRefDescriptor(getDescriptor(buffer))
      .bufferPtr(host, host.getLoc(), converter,
                 cast<MemRefType>(buffer.getType()));
}

static bool isScratchOf(kernel::LaunchOp launch, Value buffer) {
  return buffer.getParentBlock() == launch.getBody();
}

Value Captures::getPointer(Value buffer) {
  if (pointers.contains(buffer))
    return pointers[buffer];
  if (isScratchOf(launch, buffer))
    placeScratch();
  else
    pointers[buffer] = pass(buildHostPointer(buffer));
  return pointers[buffer];
}

SmallVector<Value> Captures::getScratchSizes(Value scratch) {
  return llvm::map_to_vector(
      scratch.getDefiningOp<memref::AllocaOp>().getMixedSizes(),
      [&](OpFoldResult size) {
        if (auto value = dyn_cast<Value>(size))
          return getScalar(value, 0);
        ImplicitLocOpBuilder b = atEntry();
        return buildInteger(b, b.getI64Type(), *getConstantIntValue(size));
      });
}

static Value multiply(ImplicitLocOpBuilder &b, int64_t scale,
                      ArrayRef<Value> factors) {
  Value product = buildInteger(b, b.getI64Type(), scale);
  for (Value factor : factors)
    product = b.createOrFold<arith::MulIOp>(product, factor);
  return product;
}

Value Captures::getStride(Value buffer, unsigned dim) {
  if (Value known = numbers.lookup({buffer, dim}))
    return known;
  Value stride;
  if (isScratchOf(launch, buffer)) {
    SmallVector<Value> sizes = getScratchSizes(buffer);
    ImplicitLocOpBuilder b = atEntry();
    stride = multiply(b, 1, ArrayRef(sizes).drop_front(dim + 1));
  } else {
    stride = pass(MemRefDescriptor(getDescriptor(buffer))
                      .stride(host, host.getLoc(), dim));
  }
  return numbers[{buffer, dim}] = stride;
}

/// Small buffers go on the stack, where LLVM can move them to registers, and
/// the others in the block that the runtime keeps for each thread.
void Captures::placeScratch() {
  constexpr int64_t kMaxStackBytes = 4096, kAlignment = 64;
  ImplicitLocOpBuilder b = atEntry();
  Type pointer = b.getType<LLVM::LLVMPointerType>(), size = b.getI64Type();
  SmallVector<std::pair<Value, Value>> offsets;
  Value total = buildInteger(b, size, 0);
  for (auto scratch : launch.getOps<memref::AllocaOp>()) {
    Value bytes =
        multiply(b, kernel::getElementBytes(scratch.getType().getElementType()),
                 getScratchSizes(scratch));
    if (getConstantIntValue(bytes).value_or(INT64_MAX) <= kMaxStackBytes) {
      pointers[scratch] =
          LLVM::AllocaOp::create(b, pointer, b.getI8Type(), bytes, kAlignment);
      continue;
    }
    offsets.emplace_back(scratch, total);
    Value end = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::AddIOp>(total, bytes),
        buildInteger(b, size, kAlignment - 1));
    total =
        b.createOrFold<arith::AndIOp>(end, buildInteger(b, size, -kAlignment));
  }
  if (offsets.empty())
    return;
  Value block = callRuntime(b, launch->getParentOfType<ModuleOp>(),
                            "hlo_thread_scratch", pointer, total)
                    ->getResult(0);
  for (auto [scratch, offset] : offsets)
    pointers[scratch] = offsetPointer(b, block, b.getI8Type(), offset);
}
