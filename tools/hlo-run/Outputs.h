// The files of --output.

#ifndef HLO_TOOLS_HLO_RUN_OUTPUTS_H
#define HLO_TOOLS_HLO_RUN_OUTPUTS_H

#include "compiler/Array.h"

namespace mlir::hlo {
/// Whether `outputs` is one archive, which then takes every result.
bool isSingleArchive(ArrayRef<std::string> outputs);

/// Writes each array to its path: a .npy file, an "archive:name", or an
/// archive, in which the arrays are named arr_0, arr_1, ... as by NumPy.
llvm::Error writeArrays(ArrayRef<std::pair<std::string, Array>> outputs);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_OUTPUTS_H
