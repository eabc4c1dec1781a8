#include "passes/gpu/schedule/MmaIntrinsic.h"

#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static std::optional<rocdl::MatrixElement> toMatrixElement(Type type) {
  using enum rocdl::MatrixElement;
  if (type.isF16() || type.isBF16())
    return type.isF16() ? F16 : BF16;
  if (type.isF32() || type.isF64())
    return type.isF32() ? F32 : F64;
  if (type.isInteger(8) || type.isInteger(32))
    return type.isInteger(8) ? I8 : I32;
  return std::nullopt;
}

static std::optional<rocdl::MatrixElement>
toMatrixElement(Type type, const rocdl::Chip &chip) {
  bool isFnuz = chip.hasFnuzFloats();
  if (isFnuz ? isa<Float8E4M3FNUZType>(type) : isa<Float8E4M3FNType>(type))
    return rocdl::MatrixElement::E4M3;
  if (isFnuz ? isa<Float8E5M2FNUZType>(type) : isa<Float8E5M2Type>(type))
    return rocdl::MatrixElement::E5M2;
  return toMatrixElement(type);
}

/// The PTX type of operands that NVIDIA's instructions sum in `accumulator`, or
/// an empty string.
static StringRef findPtxType(Type input, Type accumulator, bool allowsTf32) {
  if (input.isInteger(8) && accumulator.isInteger(32))
    return "s8";
  if (input.isF64() && accumulator.isF64())
    return "f64";
  if (!accumulator.isF32())
    return "";
  if (input.isF16() || input.isBF16())
    return input.isF16() ? "f16" : "bf16";
  return !allowsTf32                    ? ""
         : input.isF32()                ? "tf32"
         : isa<Float8E4M3FNType>(input) ? "e4m3"
         : isa<Float8E5M2Type>(input)   ? "e5m2"
                                        : "";
}

/// The first of the target's instructions of one NVIDIA `family` for the types.
static std::optional<MmaIntrinsic>
findNvidiaIntrinsic(const GpuTargetInfo &gpu, MmaIntrinsic::Family family,
                    Type input, Type accumulator, bool allowsTf32) {
  constexpr int64_t kDepthBytes = 32, kGroups = 4;
  bool isWarpgroup = family == MmaIntrinsic::Family::Warpgroup;
  StringRef type = findPtxType(input, accumulator, allowsTf32);
  for (StringRef name : gpu.matrixInstructions) {
    if (!name.starts_with(isWarpgroup ? "wgmma." : "mma.") ||
        name.rsplit('.').second != type)
      continue;
    int64_t m = isWarpgroup ? 64 : name.starts_with("mma.m8") ? 8 : 16;
    return MmaIntrinsic{name,
                        family,
                        input,
                        accumulator,
                        isWarpgroup ? nvvm::kWarpgroupSize : nvvm::kWarpSize,
                        m,
                        /*n=*/8,
                        kGroups,
                        kDepthBytes / getElementBytes(input) / kGroups,
                        /*cycles=*/isWarpgroup || input.isF64() ? 16 : 8};
  }
  return std::nullopt;
}

std::optional<MmaIntrinsic>
simt::findWarpgroupIntrinsic(const GpuTargetInfo &gpu, Type narrow,
                             Type accumulator, bool allowsTf32) {
  return findNvidiaIntrinsic(gpu, MmaIntrinsic::Family::Warpgroup, narrow,
                             accumulator, allowsTf32);
}

static void appendAmdIntrinsics(SmallVector<MmaIntrinsic> &intrinsics,
                                const GpuTargetInfo &gpu, Type input,
                                Type accumulator, bool mayFlushSubnormals) {
  using enum MmaIntrinsic::Family;
  const rocdl::Chip &chip = *gpu.matrixChip;
  for (const rocdl::MatrixInstruction &each : chip.matrixInstructions) {
    if (each.input != toMatrixElement(input, chip) ||
        each.accumulator != toMatrixElement(accumulator) ||
        !llvm::is_contained(gpu.matrixInstructions,
                            StringRef(each.intrinsic)) ||
        (!mayFlushSubnormals && chip.flushesSubnormals(each)))
      continue;
    int64_t cycles = each.m * (getElementBytes(input) >= 4 ? 2 : 1);
    intrinsics.push_back({each.intrinsic, chip.isRDNA() ? Wmma : Mfma, input,
                          accumulator, chip.waveSize, each.m, each.n,
                          each.inputLayout.groups, each.inputLayout.elements,
                          chip.isRDNA() ? 64 : cycles, &each});
  }
}

SmallVector<MmaIntrinsic> simt::listMmaIntrinsics(const GpuTargetInfo &gpu,
                                                  Type narrow, Type accumulator,
                                                  bool mayFlushSubnormals,
                                                  bool allowsTf32) {
  using Family = MmaIntrinsic::Family;
  SmallVector<MmaIntrinsic> intrinsics;
  if (std::optional<MmaIntrinsic> tensorCore = findNvidiaIntrinsic(
          gpu, Family::TensorCore, narrow, accumulator, allowsTf32))
    intrinsics.push_back(*tensorCore);
  if (gpu.matrixChip) {
    if (narrow != accumulator)
      appendAmdIntrinsics(intrinsics, gpu, narrow, accumulator,
                          mayFlushSubnormals);
    appendAmdIntrinsics(intrinsics, gpu, accumulator, accumulator,
                        mayFlushSubnormals);
  }
  // 16 lanes along a row of results fill a cache line as they store it.
  MmaIntrinsic scalar{"fma",        Family::Scalar, accumulator, accumulator,
                      /*lanes=*/64, /*m=*/4,        /*n=*/16,    /*groups=*/1,
                      /*depth=*/1,  /*cycles=*/0};
  intrinsics.push_back(scalar);
  if (narrow != accumulator && toMatrixElement(narrow)) {
    scalar.name = "fma.narrow";
    scalar.input = narrow;
    intrinsics.push_back(scalar);
  }
  return intrinsics;
}
