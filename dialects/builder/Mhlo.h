// A function for each mhlo op.

#ifndef HLO_DIALECTS_BUILDER_MHLO_H
#define HLO_DIALECTS_BUILDER_MHLO_H

#include "dialects/builder/Builder.h"
#include "dialects/mhlo/MhloOps.h"

namespace mlir::mhlo::builder {
#include "dialects/builder/MhloBuilder.h.inc"
} // namespace mlir::mhlo::builder

#endif // HLO_DIALECTS_BUILDER_MHLO_H
