// Searches for the fastest schedule of each kernel, within the whole program.

#ifndef HLO_TOOLS_HLO_TUNE_TUNER_H
#define HLO_TOOLS_HLO_TUNE_TUNER_H

#include "tools/hlo-run/Program.h"
#include "tools/hlo-tune/SearchSpace.h"

#include <csignal>

namespace mlir::hlo {
struct TuneOptions {
  ArrayRef<char *> commandLine;
  std::string outputPath;
  Clock::time_point start;
  double timeoutSeconds = 0;
  /// Why nothing can be measured, or empty.
  std::string reasonForCostModel;
  /// The number of a signal that ends the search, or 0.
  const volatile std::sig_atomic_t *stopSignal = nullptr;
};

/// `module` is as for `findTunableKernels`. Writes the tuning file whenever a
/// schedule wins, and prints the gain at the end.
llvm::Error tuneKernels(ModuleOp module, Scheduler &scheduler,
                        MutableArrayRef<TunableKernel> kernels,
                        const TuneOptions &options);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_TUNE_TUNER_H
