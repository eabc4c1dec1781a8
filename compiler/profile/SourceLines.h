// The lines of the user's program that a location stands for.

#ifndef HLO_COMPILER_PROFILE_SOURCELINES_H
#define HLO_COMPILER_PROFILE_SOURCELINES_H

#include "mlir/IR/Location.h"

namespace mlir::hlo {
/// A "file:line" for each source op of `loc`, without duplicates. Of a call
/// stack it takes the innermost frame that is not in an installed package.
SmallVector<std::string> getSourceLines(Location loc);
} // namespace mlir::hlo

#endif // HLO_COMPILER_PROFILE_SOURCELINES_H
