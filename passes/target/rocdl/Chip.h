// What the compiler and the emulator know about each AMD chip, as data.

#ifndef HLO_PASSES_TARGET_ROCDL_CHIP_H
#define HLO_PASSES_TARGET_ROCDL_CHIP_H

#include <span>
#include <string>
#include <string_view>

namespace mlir::hlo::rocdl {

/// The section of a code object that holds, as bitcode, the LLVM IR that the
/// back end compiled. The loader ignores it; the emulator runs it.
inline constexpr std::string_view kBitcodeSection = ".llvm.emulate";

/// How a matrix operand is spread over the lanes of a wave.
///
/// The outer dimension (rows of A; columns of B, C and D) runs across `width`
/// adjacent lanes. The inner one (k for A and B; rows for C and D) is dealt
/// out to `groups` such sets of lanes in turn, `run` elements at a time. Lanes
/// beyond `width * groups` repeat the earlier ones.
struct LaneLayout {
  int width, groups, run;
  /// The length of one lane's vector.
  int elements;

  constexpr int outer(int lane) const { return lane % width; }
  constexpr int inner(int lane, int element) const {
    return lane / width % groups * run + innerOffset(element);
  }
  /// The part of `inner` that is the same in every lane.
  constexpr int innerOffset(int element) const {
    return element / run * run * groups + element % run;
  }
};

/// The 8-bit floats have the encoding that `Chip::hasFnuzFloats` tells.
enum class MatrixElement { F16, BF16, F32, F64, I8, I32, E4M3, E5M2 };

/// D[m][n] = A[m][k] * B[k][n] + C[m][n], computed by one wave of the chip's
/// own size.
struct MatrixInstruction {
  /// The LLVM intrinsic, after "llvm.amdgcn." and without type suffixes.
  std::string_view intrinsic;
  int m, n, k;
  MatrixElement input, accumulator;
  /// Of A and B, and of C and D.
  LaneLayout inputLayout, accumulatorLayout;
};

struct Chip {
  std::string_view name;
  /// The generation: 9 is CDNA, with MFMA; 11 and 12 are RDNA, with WMMA.
  int generation;
  /// Lanes in a wave, unless `wave-size` says otherwise.
  int waveSize;
  /// The LDS that one workgroup may use.
  int workgroupMemoryBytes;
  int ldsBanks;
  /// In the largest product made of this chip.
  int computeUnits;
  /// Vector registers per lane that the waves of one SIMD share, at the chip's
  /// own wave size, and the multiple in which a wave gets them.
  int vectorRegisters, vectorRegisterGranule;
  int maxWavesPerSimd;
  std::span<const MatrixInstruction> matrixInstructions;

  static constexpr int maxWorkgroupSize = 1024;

  bool isRDNA() const { return generation >= 10; }
  bool supportsWaveSize(int lanes) const {
    return lanes == 64 || (lanes == 32 && isRDNA());
  }
  /// On RDNA 3, `ds_bpermute` stays within each half of a 64-lane wave.
  bool permutesAcrossHalves() const { return generation != 11; }
  /// Whether its 8-bit floats are f8E4M3FNUZ and f8E5M2FNUZ, and not OCP's.
  bool hasFnuzFloats() const { return name == "gfx942"; }
  /// CDNA 2's f16 and bf16 MFMA take and give zeros for subnormals.
  bool flushesSubnormals(const MatrixInstruction &instruction) const {
    return name == "gfx90a" && (instruction.input == MatrixElement::F16 ||
                                instruction.input == MatrixElement::BF16);
  }

  /// The first instruction with an `m` x `m` result on `input`, or null.
  const MatrixInstruction *findMatrixInstruction(MatrixElement input,
                                                 int m = 16) const;

  /// The waves that one SIMD can hold of a kernel with these needs.
  int getOccupancy(int lanes, int registers, int ldsBytes,
                   int workgroupSize) const;
};

std::span<const Chip> getChips();

/// Null if the name is unknown.
const Chip *findChip(std::string_view name);

/// "gfx90a, gfx942, ...", for messages.
std::string getChipNames();

} // namespace mlir::hlo::rocdl

#endif // HLO_PASSES_TARGET_ROCDL_CHIP_H
