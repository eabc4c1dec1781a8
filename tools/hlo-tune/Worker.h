// The process that compiles, checks and times the variants of a program.

#ifndef HLO_TOOLS_HLO_TUNE_WORKER_H
#define HLO_TOOLS_HLO_TUNE_WORKER_H

#include "tools/hlo-run/Runner.h"

namespace mlir::hlo {
/// Answers each `TimingRequest` on `socket`, until the tuner closes it.
llvm::Error serveTimingRequests(int socket, const RunOptions &options);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_TUNE_WORKER_H
