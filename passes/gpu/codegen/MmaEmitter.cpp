// Tensor cores follow "Matrix Fragments for mma.m16n8k16" in the PTX manual.

#include "passes/gpu/codegen/MmaEmitter.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using Family = MmaIntrinsic::Family;

std::array<IndexExpr, 2>
MmaEmitter::getResultPosition(const IndexExpr &element) const {
  if (intrinsic.family == Family::Scalar)
    return {lane.floorDiv(intrinsic.n), lane.mod(intrinsic.n)};
  // Each warp of a warpgroup has 16 rows.
  if (intrinsic.isNvidia())
    return {lane.floorDiv(32) * 16 + lane.floorDiv(4).mod(8) +
                element.floorDiv(2) * 8,
            lane.mod(4) * 2 + element.mod(2)};
  const rocdl::LaneLayout &layout = intrinsic.instruction->accumulatorLayout;
  IndexExpr run = element.floorDiv(layout.run) * layout.groups +
                  lane.floorDiv(layout.width).mod(layout.groups);
  std::array position{run * layout.run + element.mod(layout.run),
                      lane.mod(layout.width)};
  if (layout.run > 1)
    std::swap(position[0], position[1]);
  return position;
}

Value MmaEmitter::createZeros() const {
  Type type = intrinsic.accumulator;
  if (intrinsic.family != Family::Scalar)
    type = VectorType::get(intrinsic.getResultsPerLane(), type);
  return arith::ConstantOp::create(b, b.getZeroAttr(type));
}

Values MmaEmitter::unpackResults(Value block) const {
  if (intrinsic.family == Family::Scalar)
    return {block};
  Values elements;
  for (int64_t i = 0; i < intrinsic.getResultsPerLane(); ++i)
    elements.push_back(vector::ExtractOp::create(b, block, i));
  return elements;
}

Value MmaEmitter::pack(ArrayRef<Value> elements) const {
  if (elements.size() == 1)
    return elements[0];
  return vector::FromElementsOp::create(
      b, VectorType::get(elements.size(), elements[0].getType()), elements);
}

/// A register of values as the operand of an `mma.sync`.
static Value toTensorCoreOperand(ImplicitLocOpBuilder &b, Value values) {
  Type element = getElementTypeOrSelf(values), word = b.getI32Type();
  if (element.isF16())
    return values;
  // The instruction would truncate, which biases a sum.
  if (element.isF32())
    return NVVM::ConvertFloatToTF32Op::create(
        b, word, vector::ExtractOp::create(b, values, 0),
        NVVM::FPRoundingMode::RNA);
  return LLVM::BitcastOp::create(b, word, values);
}

/// `ldmatrix` takes matrices of 8 lines of 16 bytes, and a line's address from
/// each lane.
SmallVector<Values>
MmaEmitter::loadMatrices(Value buffer, const SharedSlice &slice, unsigned side,
                         const IndexExpr &origin, const IndexExpr &first,
                         int64_t depth) const {
  constexpr int64_t kSize = 8, kMaxMatrices = 4;
  int64_t height = (side == 0 ? intrinsic.m : intrinsic.n) / kSize;
  int64_t length = GpuTargetInfo::accessBytes / slice.elementBytes;
  int64_t count = std::min(kMaxMatrices, height * depth / length);
  // Upstream's lowering leaves a result of 8-bit floats unconverted.
  Type element = slice.elementBytes == 1 ? b.getI8Type() : intrinsic.input;
  IndexExpr matrix = lane.floorDiv(kSize).mod(count);
  SmallVector<Values> fragments;
  for (int64_t done = 0; done < depth; done += count / height * length) {
    IndexExpr line = origin + matrix.mod(height) * kSize;
    IndexExpr at = first + done + matrix.floorDiv(height) * length;
    if (!slice.isDepthMinor)
      std::swap(line, at);
    Value address = k.materializeAddress(
        slice.getAddresses(k, line + lane.mod(kSize), at, 1)[0]);
    Value words = nvgpu::LdMatrixOp::create(
        b, VectorType::get({count, length / 4}, element), buffer, address,
        /*transpose=*/!slice.isDepthMinor, count);
    for (int64_t i = 0; i < count; ++i) {
      if (i % (2 * height) == 0)
        fragments.emplace_back();
      fragments.back().push_back(
          toTensorCoreOperand(b, vector::ExtractOp::create(b, words, i)));
    }
  }
  return fragments;
}

SmallVector<Values>
MmaEmitter::loadFragments(Value buffer, const SharedSlice &slice, unsigned side,
                          const IndexExpr &origin, const IndexExpr &first,
                          int64_t length) const {
  if (intrinsic.isNvidia() && !intrinsic.input.isF64())
    return loadMatrices(buffer, slice, side, origin, first,
                        length * intrinsic.groups);
  if (intrinsic.isNvidia()) {
    SmallVector<Values> fragments(length);
    for (int64_t row = 0; row < (side == 0 ? intrinsic.m : intrinsic.n);
         row += 8) {
      Indices addresses =
          slice.getAddresses(k, origin + row + lane.floorDiv(4),
                             first + lane.mod(4) * length, length);
      for (auto [fragment, value] :
           llvm::zip(fragments, k.load(buffer, addresses)))
        fragment.push_back(value);
    }
    return fragments;
  }
  bool isScalar = intrinsic.family == Family::Scalar;
  IndexExpr line = isScalar && side == 0 ? lane.floorDiv(intrinsic.n)
                                         : lane.mod(intrinsic.n);
  IndexExpr group = lane.floorDiv(intrinsic.n).mod(intrinsic.groups);
  Values values =
      k.load(buffer, slice.getAddresses(k, origin + line,
                                        first + group * length, length));
  SmallVector<Values> fragments;
  for (int64_t start = 0; start < length; start += intrinsic.depth) {
    Value fragment = pack(ArrayRef(values).slice(start, intrinsic.depth));
    Type wide = intrinsic.accumulator;
    if (isScalar && intrinsic.input != wide)
      fragment = isa<FloatType>(wide)
                     ? Value(arith::ExtFOp::create(b, wide, fragment))
                     : arith::ExtSIOp::create(b, wide, fragment);
    fragments.push_back({fragment});
  }
  return fragments;
}

void MmaEmitter::pinEarlierLoads() const {
  if (intrinsic.instruction)
    amdgpu::SchedBarrierOp::create(b, amdgpu::sched_barrier_opt_enum::none);
}

Value MmaEmitter::createTensorCoreOp(ValueRange lhs, ValueRange rhs,
                                     Value block) const {
  Values parts = unpackResults(block);
  auto resultType = LLVM::LLVMStructType::getLiteral(
      b.getContext(), SmallVector<Type>(parts.size(), intrinsic.accumulator));
  Value result;
  if (intrinsic.input.isF16() || intrinsic.input.isBF16()) {
    NVVM::MMATypes type =
        intrinsic.input.isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
    result = NVVM::MmaOp::create(
        b, resultType, lhs, rhs, parts, ArrayRef<int64_t>{16, 8, 16},
        std::nullopt, std::nullopt, std::array{type, type},
        std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  } else {
    // That op lacks f8, and the larger shapes on f64.
    auto [shape, type] = intrinsic.name.rsplit('.');
    std::string name = ("llvm.nvvm." + shape + ".row.col.").str();
    name += type.starts_with("e") ? ("f32." + type + "." + type + ".f32").str()
                                  : type.str();
    Values operands = lhs;
    llvm::append_range(operands, rhs);
    operands.append(parts);
    result = LLVM::CallIntrinsicOp::create(b, resultType, b.getStringAttr(name),
                                           ValueRange(operands))
                 .getResult(0);
  }
  for (int64_t i = 0; i < std::ssize(parts); ++i)
    parts[i] = LLVM::ExtractValueOp::create(b, result, i);
  return pack(parts);
}

Value MmaEmitter::createMultiplyAdd(ValueRange lhs, ValueRange rhs,
                                    Value block) const {
  if (intrinsic.family == Family::TensorCore)
    return createTensorCoreOp(lhs, rhs, block);
  if (intrinsic.getResultRunLength() > 1)
    std::swap(lhs, rhs);
  if (intrinsic.family == Family::Mfma)
    return amdgpu::MFMAOp::create(b, block.getType(), intrinsic.m, intrinsic.n,
                                  intrinsic.instruction->k, /*blocks=*/1,
                                  lhs[0], rhs[0], block);
  if (intrinsic.family == Family::Wmma)
    return amdgpu::WMMAOp::create(b, block.getType(), intrinsic.m, intrinsic.n,
                                  intrinsic.instruction->k, lhs[0], rhs[0],
                                  block);
  if (isa<FloatType>(intrinsic.accumulator))
    return math::FmaOp::create(b, lhs[0], rhs[0], block);
  return arith::AddIOp::create(b, arith::MulIOp::create(b, lhs[0], rhs[0]),
                               block);
}
