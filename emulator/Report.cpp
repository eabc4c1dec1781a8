#include "emulator/Report.h"

#include "passes/target/nvvm/Chip.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::hlo;
using namespace mlir::hlo::emulator;

static std::string formatShare(double part, double whole) {
  return whole == 0 ? "n/a" : formatv("{0:F1}%", 100 * part / whole).str();
}

static void printRow(raw_ostream &os, StringRef label, const Twine &text) {
  os << "  " << left_justify(label, 16) << text << "\n";
}

static void printWork(const Statistics &counts, raw_ostream &os) {
  printRow(os, "bytes moved",
           formatv("{0} ({1} read, {2} written; {3} requested)",
                   counts.readBytes + counts.writtenBytes, counts.readBytes,
                   counts.writtenBytes, counts.requestedBytes));
  printRow(os, "coalescing",
           formatShare(counts.usedSegmentBytes, counts.segmentBytes));
  printRow(os, "bank conflicts",
           counts.idealLdsCycles == 0
               ? "n/a"
               : formatv("{0:F2}-way", counts.ldsCycles / counts.idealLdsCycles)
                     .str());
  uint64_t flops = counts.matrixFlops + counts.vectorFlops;
  printRow(os, "matrix cores",
           formatv("{0} ({1} of {2} flops)",
                   formatShare(counts.matrixFlops, flops), counts.matrixFlops,
                   flops));
}

/// The metadata leaves out a count that the chip has no use for.
static uint32_t orZero(uint32_t count) {
  return count == offloading::amdgpu::AMDGPUKernelMetaData::KInvalidValue
             ? 0
             : count;
}

static void printMatrixRows(const KernelReport &kernel, raw_ostream &os) {
  const Statistics &counts = kernel.statistics;
  if (counts.matrixInstructions == 0)
    return;
  double count = counts.matrixInstructions;
  printRow(os, "bytes per mma",
           formatv("{0:F1} of device memory requested, {1:F1} of LDS read",
                   counts.requestedBytes / count, counts.ldsReadBytes / count));
  if (kernel.loopMatrixCount != 0)
    printRow(os, "main loop",
             formatv("{0} matrix instructions ({1} of {2} in LLVM IR)",
                     formatShare(kernel.loopMatrixCount,
                                 kernel.loopInstructionCount),
                     kernel.loopMatrixCount, kernel.loopInstructionCount));
}

/// What the threads and the shared memory of a workgroup allow.
static int countResidentWarps(const nvvm::Chip &chip, uint32_t ldsBytes,
                              int threads) {
  // From sm_80 on, the driver keeps 1 KiB for each workgroup.
  uint32_t reserved = chip.version >= 80 ? 1024 : 0;
  int warps = divideCeil(threads, nvvm::kWarpSize);
  return warps * std::min<int>({chip.maxWarps / warps, chip.maxWarps / 2,
                                int(((chip.sharedKibibytes << 10) + reserved) /
                                    std::max(ldsBytes + reserved, 1U))});
}

static void printKernel(const KernelReport &kernel, raw_ostream &os) {
  const auto &code = kernel.metadata;
  uint32_t ldsBytes = code.GroupSegmentList + kernel.dynamicLdsBytes;
  int threads = kernel.block[0] * kernel.block[1] * kernel.block[2];
  os << "kernel @" << kernel.name << " (" << kernel.chipName << ", "
     << code.WavefrontSize << " lanes)\n";
  printRow(os, "launches", Twine(kernel.statistics.launches));
  printRow(os, "launch shape",
           formatv("grid {0:$[x]}, block {1:$[x]}",
                   make_range(kernel.grid.begin(), kernel.grid.end()),
                   make_range(kernel.block.begin(), kernel.block.end())));
  // NVIDIA's driver allocates registers, so PTX tells nothing of them.
  if (!kernel.amdChip) {
    printRow(os, "LDS", Twine(ldsBytes) + " bytes");
    const nvvm::Chip &chip = *nvvm::findChip(kernel.chipName);
    printRow(os, "occupancy",
             formatv("at most {0} of {1} warps per multiprocessor",
                     countResidentWarps(chip, ldsBytes, threads),
                     chip.maxWarps));
    return;
  }
  printRow(os, "registers",
           formatv("{0} vector ({1} accumulator), {2} scalar", code.VGPRCount,
                   orZero(code.AGPRCount), code.SGPRCount));
  printRow(os, "spills",
           formatv("{0} vector, {1} scalar; {2} bytes of scratch",
                   orZero(code.VGPRSpillCount), orZero(code.SGPRSpillCount),
                   code.PrivateSegmentSize));
  printRow(os, "LDS", Twine(ldsBytes) + " bytes");
  printRow(os, "occupancy",
           formatv("{0} of {1} waves per SIMD",
                   kernel.amdChip->getOccupancy(
                       code.WavefrontSize, code.VGPRCount, ldsBytes, threads),
                   kernel.amdChip->maxWavesPerSimd));
}

void emulator::printReport(ArrayRef<KernelReport> kernels, raw_ostream &os) {
  Statistics total;
  for (const KernelReport &kernel : kernels) {
    printKernel(kernel, os);
    printWork(kernel.statistics, os);
    printMatrixRows(kernel, os);
    total += kernel.statistics;
  }
  os << "total\n";
  printRow(os, "kernels", Twine(kernels.size()));
  printRow(os, "launches", Twine(total.launches));
  printWork(total, os);
}
