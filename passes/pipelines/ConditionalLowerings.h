// Passes for input that exports do not have, but the classic passes leave.

#ifndef HLO_PASSES_PIPELINES_CONDITIONALLOWERINGS_H
#define HLO_PASSES_PIPELINES_CONDITIONALLOWERINGS_H

#include "mlir/Pass/PassManager.h"

namespace mlir::hlo {
/// Gives elementwise ops on unranked tensors a ranked form, if there are any.
void addRankSpecialization(OpPassManager &pm);

/// Lowers the shape dialect and reshapes of unknown rank, if there are any.
void addShapeLowering(OpPassManager &pm);

/// Turns the branches of functions into scf ops, if they lead to arrays.
void addBranchStructuring(OpPassManager &pm);
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_CONDITIONALLOWERINGS_H
