#ifndef HLO_PASSES_LINALG_REDUCTION_H
#define HLO_PASSES_LINALG_REDUCTION_H

#include "dialects/mhlo/MhloOps.h"
#include "passes/linalg/LinalgBuilder.h"

namespace mlir::hlo::lowering {

/// `reduce` on lowered operands, with scalar initial values. With `inParts`, a
/// separate op first reduces consecutive parts of the elements in parallel.
Values emitReduce(LinalgBuilder &b, mhlo::ReduceOp op, ValueRange operands,
                  bool inParts = false);

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_LINALG_REDUCTION_H
