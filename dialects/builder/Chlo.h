// A function for each chlo op.

#ifndef HLO_DIALECTS_BUILDER_CHLO_H
#define HLO_DIALECTS_BUILDER_CHLO_H

#include "dialects/builder/Builder.h"
#include "dialects/chlo/ChloOps.h"

namespace mlir::chlo::builder {
#include "dialects/builder/ChloBuilder.h.inc"
} // namespace mlir::chlo::builder

#endif // HLO_DIALECTS_BUILDER_CHLO_H
