// The tuning file that hlo-tune adds its results to.

#ifndef HLO_TOOLS_HLO_TUNE_TUNINGOUTPUT_H
#define HLO_TOOLS_HLO_TUNE_TUNINGOUTPUT_H

#include "passes/schedule/TuningFile.h"

namespace mlir::hlo {
/// A file that is absent or empty has no entries.
llvm::Expected<TuningFile> readOldEntries(StringRef path, MLIRContext *context);

/// Adds `entries` to those that the file has now, and replaces it atomically.
llvm::Error updateTuningFile(StringRef path, MLIRContext *context,
                             ArrayRef<TuningEntry> entries);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_TUNE_TUNINGOUTPUT_H
