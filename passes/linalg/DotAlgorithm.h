#ifndef HLO_PASSES_LINALG_DOTALGORITHM_H
#define HLO_PASSES_LINALG_DOTALGORITHM_H

#include "dialects/mhlo/MhloOps.h"

namespace mlir::hlo {

/// Replaces a dot_general that has an `algorithm` by the roundings and the
/// plain products that the algorithm names, or emits an error.
LogicalResult expandDotAlgorithm(mhlo::DotGeneralOp op);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_DOTALGORITHM_H
