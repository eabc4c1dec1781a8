// Identifies a kernel by what it computes, whatever program it is in.

#ifndef HLO_PASSES_SCHEDULE_KERNELKEY_H
#define HLO_PASSES_SCHEDULE_KERNELKEY_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::hlo {
/// Equal for launches with the same ops and types, of whose inputs the same are
/// constants. Names, locations, schedules and tensors' values do not count.
ArrayAttr getKernelStructure(kernel::LaunchOp launch);

/// Hashes that are the same in every process, for tuning files.
std::string getKernelKey(kernel::LaunchOp launch);
std::string getTargetKey(kernel::TargetAttr target);
} // namespace mlir::hlo

#endif // HLO_PASSES_SCHEDULE_KERNELKEY_H
