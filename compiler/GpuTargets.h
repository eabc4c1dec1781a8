#ifndef HLO_COMPILER_GPUTARGETS_H
#define HLO_COMPILER_GPUTARGETS_H

#include "compiler/Target.h"

namespace mlir::hlo {
MaybeTarget createAmdEmulatorTarget(const CompileOptions &options);
MaybeTarget createNvidiaEmulatorTarget(const CompileOptions &options);
MaybeTarget createHipTarget(const CompileOptions &options);
MaybeTarget createCudaTarget(const CompileOptions &options);
MaybeTarget createVulkanTarget(const CompileOptions &options);
} // namespace mlir::hlo

#endif // HLO_COMPILER_GPUTARGETS_H
