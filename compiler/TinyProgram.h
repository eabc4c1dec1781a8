// Recognizes programs that compute less than it costs to call them.

#ifndef HLO_COMPILER_TINYPROGRAM_H
#define HLO_COMPILER_TINYPROGRAM_H

#include "compiler/ObjectCode.h"

namespace mlir::hlo {
/// Whether the function `entry` is HLO without loops, and computes so few
/// elements that the quality of its machine code does not matter.
bool isTinyProgram(ModuleOp module, StringRef entry);

/// Has LLVM do the least. The pipeline of MLIR decides the order of all sums
/// and which multiply-adds are fused, so the values stay the same.
CodeGenOptions getTinyProgramOptions();
} // namespace mlir::hlo

#endif // HLO_COMPILER_TINYPROGRAM_H
