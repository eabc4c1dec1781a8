// The passes that hand work to the runtime's library or to the user's code.

#ifndef HLO_PASSES_LINALG_LIBRARY_PASSES_H
#define HLO_PASSES_LINALG_LIBRARY_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::hlo {
#define GEN_PASS_DECL
#include "passes/linalg/library/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "passes/linalg/library/Passes.h.inc"

/// Whether an entry of the option `custom-calls` names an MLIR file.
inline bool isBoundToFile(StringRef binding) { return binding.contains('@'); }
} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_LIBRARY_PASSES_H
