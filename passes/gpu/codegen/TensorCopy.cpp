#include "passes/gpu/codegen/TensorCopy.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/gpu/codegen/WarpgroupMma.h"
#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// The words of a `TensorMapSpec`, which runtime/gpu/TensorMap.h describes.
static Values createTensorMapSpec(KernelBuilder &k, StridedOperand operand,
                                  const SharedSlice &slice) {
  ImplicitLocOpBuilder &b = k.host;
  Values words;
  auto append = [&](OpFoldResult index) {
    words.push_back(b.createOrFold<arith::IndexCastOp>(
        b.getI64Type(), getValueOrCreateConstantIndexOp(b, b.getLoc(), index)));
  };
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(
      b, operand.load.getBuffer());
  append(b.createOrFold<arith::AddIOp>(
      base,
      arith::ConstantIndexOp::create(b, operand.offset * slice.elementBytes)));
  append(b.getIndexAttr(slice.elementBytes));
  append(b.getIndexAttr(slice.panelLength * slice.elementBytes));
  append(b.getIndexAttr(operand.dimensions.size()));
  for (auto [i, dimension] : llvm::enumerate(operand.dimensions)) {
    bool isSingle = dimension.role == StridedOperand::Dimension::Single;
    append(k.countUnits(getExtents(dimension.axes)));
    append(b.getIndexAttr(dimension.stride * slice.elementBytes));
    append(b.getIndexAttr(i == 0     ? slice.panelLength
                          : isSingle ? 1
                                     : slice.lineCount));
  }
  return words;
}

static Value createTensorMap(ImplicitLocOpBuilder &b, ValueRange spec) {
  constexpr StringLiteral kEncode = "hlo_encode_tensor_map";
  constexpr int64_t kSpecWordCount = 19;
  Type pointer = b.getType<LLVM::LLVMPointerType>(), word = b.getI64Type();
  auto module = spec[0].getParentRegion()->getParentOfType<ModuleOp>();
  auto type = LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                          {pointer, pointer});
  if (!module.lookupSymbol(kEncode)) {
    OpBuilder top = OpBuilder::atBlockBegin(module.getBody());
    LLVM::LLVMFuncOp::create(top, module.getLoc(), kEncode, type);
  }
  // In a loop, the stack would grow.
  Value stack = LLVM::StackSaveOp::create(b, pointer);
  auto allocate = [&](int64_t count) -> Value {
    return LLVM::AllocaOp::create(b, pointer, word,
                                  LLVM::ConstantOp::create(b, word, count));
  };
  Value input = allocate(kSpecWordCount);
  Value output = allocate(nvvm::kTensorMapWordCount);
  for (auto [i, value] : llvm::enumerate(spec))
    LLVM::StoreOp::create(
        b, value,
        LLVM::GEPOp::create(b, pointer, word, input,
                            ArrayRef<LLVM::GEPArg>(static_cast<int32_t>(i))));
  LLVM::CallOp::create(b, type, kEncode, ValueRange{output, input});
  Value map = LLVM::LoadOp::create(
      b, LLVM::LLVMArrayType::get(word, nvvm::kTensorMapWordCount), output);
  LLVM::StackRestoreOp::create(b, stack);
  return map;
}

TensorCopy::TensorCopy(KernelBuilder &k, const StridedOperand &operand,
                       const SharedSlice &slice)
    : k(k), operand(operand) {
  Value map = createTensorMap(k.host, createTensorMapSpec(k, operand, slice));
  // The NVVM lowering replaces the cast with the argument's address.
  tensorMap = UnrealizedConversionCastOp::create(
                  k.b, k.b.getType<LLVM::LLVMPointerType>(), k.capture(map))
                  .getResult(0);
}

void TensorCopy::start(KernelEmitter &emitter, const Tile &outer,
                       const Tile &depth, Value buffer,
                       const SharedSlice &slice, Value barrier) const {
  KernelEmitter corner = emitter.nest();
  outer.bindVector(corner, 0);
  depth.bindVector(corner, 0);
  Indices coordinates;
  for (const StridedOperand::Dimension &dimension : operand.dimensions) {
    IndexExpr &coordinate = coordinates.emplace_back(0);
    // Only the outermost loop may be dynamic, and its extent is not used.
    for (const Axis &axis : dimension.axes)
      coordinate = coordinate * std::max<int64_t>(axis.extent, 0) +
                   corner.substitute(IndexExpr::of(axis.iv))[0];
  }
  auto getPointerType = [&](NVVM::NVVMMemorySpace space) {
    return k.b.getType<LLVM::LLVMPointerType>(llvm::to_underlying(space));
  };
  for (int64_t first = 0; first < slice.lineLength;
       first += slice.panelLength) {
    Value target = LLVM::IntToPtrOp::create(
        k.b, getPointerType(NVVM::NVVMMemorySpace::Shared),
        getSharedAddress(k, buffer, slice.start + first * slice.lineCount));
    target = LLVM::AddrSpaceCastOp::create(
        k.b, getPointerType(NVVM::NVVMMemorySpace::SharedCluster), target);
    Values box;
    for (auto [i, coordinate] : llvm::enumerate(coordinates))
      box.push_back(
          k.materialize(coordinate + (i == 0 ? first : 0), k.b.getI32Type()));
    NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
        k.b, target, tensorMap, box, barrier, /*im2colOffsets=*/ValueRange(),
        /*multicastMask=*/nullptr, /*l2CacheHint=*/nullptr,
        NVVM::TMALoadMode::TILE, /*isCTAOnly=*/false, /*group=*/nullptr,
        /*predicate=*/nullptr);
  }
}
