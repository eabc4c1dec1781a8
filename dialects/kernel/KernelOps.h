#ifndef HLO_DIALECTS_KERNEL_KERNELOPS_H
#define HLO_DIALECTS_KERNEL_KERNELOPS_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

#include "dialects/kernel/KernelDialect.h.inc"
#include "dialects/kernel/KernelInterfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/kernel/KernelAttrs.h.inc"

#define GET_OP_CLASSES
#include "dialects/kernel/KernelOps.h.inc"

namespace mlir::kernel {
/// Lets one-shot bufferization take `launch` and `load` on tensors.
void registerBufferizationModels(DialectRegistry &registry);
} // namespace mlir::kernel

#endif // HLO_DIALECTS_KERNEL_KERNELOPS_H
