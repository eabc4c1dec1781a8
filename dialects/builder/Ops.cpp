// The generated functions of all three dialects.

#include "dialects/builder/Chlo.h"
#include "dialects/builder/Mhlo.h"
#include "dialects/builder/Stablehlo.h"

namespace mlir::chlo::builder {
#include "dialects/builder/ChloBuilder.cpp.inc"
} // namespace mlir::chlo::builder

namespace mlir::mhlo::builder {
#include "dialects/builder/MhloBuilder.cpp.inc"
} // namespace mlir::mhlo::builder

namespace mlir::stablehlo::builder {
#include "dialects/builder/StablehloBuilder.cpp.inc"
} // namespace mlir::stablehlo::builder
