#ifndef HLO_PASSES_CPU_TARGET_H
#define HLO_PASSES_CPU_TARGET_H

#include "dialects/kernel/KernelOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "passes/target/llvm/CpuOptions.h"

namespace mlir::hlo::cpu {

/// What schedules need to know of a processor. Each field is a property of
/// `#kernel.target<"cpu">`; docs/reference/cpu-schedules.md describes them.
struct Target {
  /// The module's `hlo.target`. A property that it lacks comes from `options`:
  /// the system is asked about the host, and others get common figures.
  static FailureOr<Target> get(ModuleOp module, const CpuOptions &options);
  /// The same, with the defaults below for what it lacks.
  static FailureOr<Target> read(ModuleOp module);

  kernel::TargetAttr getAttr(MLIRContext *context) const;

  int64_t vectorBytes = 16, registerCount = 16;
  int64_t l1Bytes = 32 << 10, l2Bytes = 512 << 10;
  int64_t coreCount = 4, dotProductLength = 1;

  int64_t clockMegahertz = 3000, fmaLatency = 4;
  int64_t l1BytesPerCycle = 128, l2BytesPerCycle = 32, memoryBytesPerCycle = 12;
  int64_t threadWakeNanoseconds = 1500;

  int64_t minThreadedInstructions = 24000, minTileInstructions = 3000;
  int64_t minUnrolledInstructions = 20000, maxUnrolledBodySize = 1024;
  int64_t maxPanelBytes = 2 << 20, blockRowBytes = 1024;
  int64_t maxInlineEpilogueSize = 8;
  int64_t minKernelCopyElements = 65536, maxInlinedInstructions = 4096;
};

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_TARGET_H
