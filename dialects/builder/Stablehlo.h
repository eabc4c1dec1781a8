// A function for each stablehlo op.

#ifndef HLO_DIALECTS_BUILDER_STABLEHLO_H
#define HLO_DIALECTS_BUILDER_STABLEHLO_H

#include "dialects/builder/Builder.h"
#include "dialects/stablehlo/StablehloOps.h"

namespace mlir::stablehlo::builder {
#include "dialects/builder/StablehloBuilder.h.inc"
} // namespace mlir::stablehlo::builder

#endif // HLO_DIALECTS_BUILDER_STABLEHLO_H
