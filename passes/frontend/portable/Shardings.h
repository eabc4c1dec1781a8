// What the passes that remove sdy's ops share.

#ifndef HLO_PASSES_FRONTEND_PORTABLE_SHARDINGS_H
#define HLO_PASSES_FRONTEND_PORTABLE_SHARDINGS_H

#include "dialects/sdy/SdyOps.h"

namespace mlir::hlo {
/// The mesh that an attribute is or names; null if there is none.
sdy::MeshAttr findMesh(Operation *user, Attribute meshOrRef);

/// Replaces a manual or named computation by its body, which must have the
/// types of the op's operands and results.
LogicalResult inlineComputation(Operation *op);
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_PORTABLE_SHARDINGS_H
