// Follows "Asynchronous Warpgroup Level Matrix Multiply-Accumulate" in the PTX
// manual. LLVM has no intrinsic for the product, and upstream's op takes no lhs
// in registers, so it is inline PTX.

#include "passes/gpu/codegen/WarpgroupMma.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

void simt::fenceAsyncProxy(KernelBuilder &k) {
  NVVM::FenceProxyOp::create(
      k.b, NVVM::ProxyKind::async_shared,
      k.b.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

Value simt::getSharedAddress(KernelBuilder &k, Value buffer,
                             const IndexExpr &index) {
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(k.b, buffer);
  Value offset = k.materializeAddress(
      index * getElementBytes(getElementTypeOrSelf(buffer)));
  return arith::IndexCastUIOp::create(
      k.b, k.b.getI64Type(), k.b.createOrFold<arith::AddIOp>(base, offset));
}

WarpgroupMma::WarpgroupMma(KernelBuilder &k, const MmaIntrinsic &intrinsic)
    : k(k), intrinsic(intrinsic) {
  k.alignSharedMemory(nvvm::kSwizzleAlignment);
}

WarpgroupMma::Operand WarpgroupMma::describe(Value buffer,
                                             const SharedSlice &slice,
                                             const IndexExpr &origin,
                                             int64_t depth) const {
  // The fields count chunks of 16 bytes, and an address has 18 bits.
  constexpr int64_t kAddressMask = (1 << 18) - 1, kChunkShift = 4;
  constexpr int64_t kLeadingOffsetBit = 16, kStrideOffsetBit = 32;
  constexpr int64_t kSwizzleBit = 62, kLinesPerPattern = 8;
  ImplicitLocOpBuilder &b = k.b;
  int64_t chunkLength = slice.getChunkLength();
  int64_t panelSize = slice.lineCount * slice.panelLength;
  IndexExpr line = origin, first = depth;
  if (!slice.isDepthMinor)
    std::swap(line, first);
  // The hardware applies the swizzle to the addresses that it computes.
  IndexExpr start = slice.start +
                    first.floorDiv(slice.panelLength) * panelSize +
                    line * slice.panelLength + first.mod(slice.panelLength);
  // Only a slice that is not depth-minor has an instruction span panels.
  int64_t leadingOffset = slice.isDepthMinor ? 1 : panelSize / chunkLength;
  uint64_t strideOffset = kLinesPerPattern * slice.panelLength / chunkLength;
  // 1, 2 and 3 stand for 128, 64 and 32 bytes.
  uint64_t swizzle = 4 - llvm::Log2_64(slice.panelLength / chunkLength);

  Type i32 = b.getI32Type();
  Value base = arith::TruncIOp::create(b, i32, getSharedAddress(k, buffer, 0));
  base = arith::AndIOp::create(b, base, k.materialize(kAddressMask, i32));
  base = arith::ShRUIOp::create(b, base, k.materialize(kChunkShift, i32));
  IndexExpr low =
      start.floorDiv(chunkLength) + (leadingOffset << kLeadingOffsetBit);
  base =
      arith::AddIOp::create(b, base, k.materialize(low - low.getOffset(), i32));
  base = arith::AddIOp::create(b, base, k.materialize(low.getOffset(), i32));
  Value high = arith::ConstantIntOp::create(
      b, strideOffset << kStrideOffsetBit | swizzle << kSwizzleBit, 64);
  return {arith::OrIOp::create(
              b, arith::ExtUIOp::create(b, b.getI64Type(), base), high),
          !slice.isDepthMinor};
}

static StringRef getPtxConstraint(Value value) {
  Type type = value.getType();
  return type.isF32() ? "f" : type.isInteger(64) ? "l" : "r";
}

/// `updated` are the operands from $0 on. Their inputs follow, and then
/// `inputs`.
Values WarpgroupMma::createAsm(const Twine &text, ValueRange updated,
                               ValueRange inputs) const {
  SmallVector<std::string> constraints;
  for (Value value : updated)
    constraints.push_back(("=" + getPtxConstraint(value)).str());
  for (size_t i = 0; i < updated.size(); ++i)
    constraints.push_back(std::to_string(i));
  for (Value value : inputs)
    constraints.emplace_back(getPtxConstraint(value));
  constraints.emplace_back("~{memory}");
  Values operands = updated;
  llvm::append_range(operands, inputs);
  Type type = updated.size() == 1
                  ? updated[0].getType()
                  : LLVM::LLVMStructType::getLiteral(
                        k.b.getContext(), llvm::to_vector(updated.getTypes()));
  Value result = LLVM::InlineAsmOp::create(
                     k.b, type, operands, text.str(),
                     llvm::join(constraints, ","), /*has_side_effects=*/true,
                     /*is_align_stack=*/false, LLVM::TailCallKind::None,
                     /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr)
                     .getRes();
  if (updated.size() == 1)
    return {result};
  Values results;
  for (int64_t i = 0; i < std::ssize(updated); ++i)
    results.push_back(LLVM::ExtractValueOp::create(k.b, result, i));
  return results;
}

Values WarpgroupMma::multiplyAdd(const Operand &lhs, const Operand &rhs,
                                 ValueRange accumulators) const {
  size_t count = accumulators.size();
  auto listOperands = [](size_t first, size_t length) {
    SmallVector<std::string> names;
    for (size_t i = 0; i < length; ++i)
      names.push_back("$" + std::to_string(first + i));
    std::string list = llvm::join(names, ", ");
    return length == 1 ? list : "{" + list + "}";
  };
  Values inputs = lhs.descriptor ? Values{lhs.descriptor} : lhs.registers;
  bool isFloat = intrinsic.accumulator.isF32();
  // The last operand has it add to the accumulators.
  std::string text = llvm::formatv(
      "wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3} {4}, {5}, {6}, 1",
      2 * count, intrinsic.groups * intrinsic.depth, isFloat ? "f32" : "s32",
      intrinsic.getPtxType(), listOperands(0, count),
      listOperands(2 * count, inputs.size()),
      listOperands(2 * count + inputs.size(), 1));
  inputs.push_back(rhs.descriptor);
  // Neither operand is negated.
  if (isFloat)
    text += ", 1, 1";
  if (intrinsic.hasTransposingReads())
    for (const Operand *operand : {&lhs, &rhs})
      if (operand->descriptor)
        text += operand->isTransposed ? ", 1" : ", 0";
  return createAsm(text + ";", accumulators, inputs);
}

Values WarpgroupMma::fence(ValueRange registers) const {
  if (!registers.empty())
    return createAsm("wgmma.fence.sync.aligned;", registers);
  NVVM::WgmmaFenceAlignedOp::create(k.b);
  return {};
}

void WarpgroupMma::commit() const {
  NVVM::WgmmaGroupSyncAlignedOp::create(k.b);
}

Values WarpgroupMma::wait(int64_t pendingCount, ValueRange accumulators) const {
  if (!accumulators.empty())
    return createAsm("wgmma.wait_group.sync.aligned " + Twine(pendingCount) +
                         ";",
                     accumulators);
  NVVM::WgmmaWaitGroupSyncOp::create(k.b, pendingCount);
  return {};
}
