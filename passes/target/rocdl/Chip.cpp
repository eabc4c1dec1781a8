#include "passes/target/rocdl/Chip.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;
using enum MatrixElement;

/// MFMA gives each lane one run of k, and rows of the result in fours (singly
/// for f64).
static constexpr MatrixInstruction mfma(std::string_view intrinsic, int m,
                                        int k, MatrixElement input) {
  int groups = 64 / m;
  MatrixElement accumulator = input == I8 ? I32 : input == F64 ? F64 : F32;
  LaneLayout inputs{m, groups, k / groups, k / groups};
  LaneLayout results{m, groups, input == F64 ? 1 : 4, m / groups};
  return {intrinsic, m, m, k, input, accumulator, inputs, results};
}

static constexpr MatrixInstruction wmma(std::string_view intrinsic,
                                        MatrixElement input, LaneLayout inputs,
                                        LaneLayout results) {
  return {intrinsic, 16,     16, 16, input, input == I8 ? I32 : F32,
          inputs,    results};
}

// Each generation's list is a window on this table, with its preferred
// instruction for a type first.
static constexpr MatrixInstruction kMfma[] = {
    // CDNA 4.
    mfma("mfma.f32.16x16x32.f16", 16, 32, F16),
    mfma("mfma.f32.32x32x16.f16", 32, 16, F16),
    mfma("mfma.f32.16x16x32.bf16", 16, 32, BF16),
    mfma("mfma.f32.32x32x16.bf16", 32, 16, BF16),
    mfma("mfma.i32.16x16x64.i8", 16, 64, I8),
    mfma("mfma.i32.32x32x32.i8", 32, 32, I8),
    // CDNA 3 and 4.
    mfma("mfma.i32.16x16x32.i8", 16, 32, I8),
    mfma("mfma.i32.32x32x16.i8", 32, 16, I8),
    mfma("mfma.f32.16x16x32.fp8.fp8", 16, 32, E4M3),
    mfma("mfma.f32.32x32x16.fp8.fp8", 32, 16, E4M3),
    mfma("mfma.f32.16x16x32.bf8.bf8", 16, 32, E5M2),
    mfma("mfma.f32.32x32x16.bf8.bf8", 32, 16, E5M2),
    // All.
    mfma("mfma.f32.16x16x16f16", 16, 16, F16),
    mfma("mfma.f32.32x32x8f16", 32, 8, F16),
    mfma("mfma.f32.16x16x16bf16.1k", 16, 16, BF16),
    mfma("mfma.f32.32x32x8bf16.1k", 32, 8, BF16),
    mfma("mfma.f32.16x16x4f32", 16, 4, F32),
    mfma("mfma.f32.32x32x2f32", 32, 2, F32),
    mfma("mfma.f64.16x16x4f64", 16, 4, F64),
    // CDNA 2.
    mfma("mfma.i32.16x16x16i8", 16, 16, I8),
    mfma("mfma.i32.32x32x8i8", 32, 8, I8),
};
static constexpr auto kCdna4 = std::span(kMfma).subspan(0, 19);
static constexpr auto kCdna3 = std::span(kMfma).subspan(6, 13);
static constexpr auto kCdna2 = std::span(kMfma).subspan(12, 9);

static constexpr MatrixInstruction kRdna3[] = {
    wmma("wmma.f32.16x16x16.f16", F16, {16, 1, 16, 16}, {16, 2, 1, 8}),
    wmma("wmma.f32.16x16x16.bf16", BF16, {16, 1, 16, 16}, {16, 2, 1, 8}),
    wmma("wmma.i32.16x16x16.iu8", I8, {16, 1, 16, 16}, {16, 2, 1, 8}),
};

static constexpr MatrixInstruction kRdna4[] = {
    wmma("wmma.f32.16x16x16.f16", F16, {16, 2, 4, 8}, {16, 2, 8, 8}),
    wmma("wmma.f32.16x16x16.bf16", BF16, {16, 2, 4, 8}, {16, 2, 8, 8}),
    wmma("wmma.i32.16x16x16.iu8", I8, {16, 2, 8, 8}, {16, 2, 8, 8}),
    wmma("wmma.f32.16x16x16.fp8.fp8", E4M3, {16, 2, 8, 8}, {16, 2, 8, 8}),
    wmma("wmma.f32.16x16x16.bf8.bf8", E5M2, {16, 2, 8, 8}, {16, 2, 8, 8}),
};

static constexpr Chip kChips[] = {
    // name, generation, wave, LDS, banks, CUs, registers, granule, waves
    {"gfx90a", 9, 64, 64 << 10, 32, 110, 512, 8, 8, kCdna2},
    {"gfx942", 9, 64, 64 << 10, 32, 304, 512, 8, 8, kCdna3},
    {"gfx950", 9, 64, 160 << 10, 64, 256, 512, 8, 8, kCdna4},
    {"gfx1100", 11, 32, 64 << 10, 32, 96, 1536, 24, 16, kRdna3},
    {"gfx1101", 11, 32, 64 << 10, 32, 60, 1536, 24, 16, kRdna3},
    {"gfx1102", 11, 32, 64 << 10, 32, 32, 1024, 16, 16, kRdna3},
    {"gfx1200", 12, 32, 64 << 10, 32, 32, 1536, 24, 16, kRdna4},
    {"gfx1201", 12, 32, 64 << 10, 32, 64, 1536, 24, 16, kRdna4},
};

const MatrixInstruction *Chip::findMatrixInstruction(MatrixElement input,
                                                     int m) const {
  for (const MatrixInstruction &instruction : matrixInstructions)
    if (instruction.input == input && instruction.m == m)
      return &instruction;
  return nullptr;
}

int Chip::getOccupancy(int lanes, int registers, int ldsBytes,
                       int workgroupSize) const {
  int widening = lanes / waveSize;
  int allocated =
      llvm::alignTo(std::max(registers, 1), vectorRegisterGranule / widening);
  int waves = std::min(maxWavesPerSimd, vectorRegisters / widening / allocated);
  if (ldsBytes == 0)
    return waves;
  // Four SIMDs share the LDS: a CDNA compute unit, or a pair of RDNA ones.
  int workgroups = workgroupMemoryBytes * (isRDNA() ? 2 : 1) / ldsBytes;
  int wavesPerWorkgroup = llvm::divideCeil(workgroupSize, lanes);
  return std::min<int>(waves,
                       llvm::divideCeil(workgroups * wavesPerWorkgroup, 4));
}

std::span<const Chip> rocdl::getChips() { return kChips; }

const Chip *rocdl::findChip(std::string_view name) {
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}

std::string rocdl::getChipNames() {
  std::string names;
  for (const Chip &chip : kChips)
    names.append(names.empty() ? "" : ", ").append(chip.name);
  return names;
}
