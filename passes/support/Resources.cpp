#include "passes/support/Resources.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "passes/support/Nests.h"

using namespace mlir;

static bool isSizeOf(ShapedType type, uint64_t bytes) {
  if (!type.hasStaticShape() ||
      !isa<IntegerType, IndexType, FloatType, ComplexType>(
          type.getElementType()))
    return false;
  uint64_t needed = kernel::getElementBytes(type.getElementType());
  for (uint64_t size : type.getShape())
    needed = llvm::SaturatingMultiply(needed, size);
  return needed == bytes;
}

static LogicalResult checkResourceData(Location loc,
                                       DenseResourceElementsAttr value,
                                       bool needsData) {
  bool hasData = value.getRawHandle().getBlob();
  if (hasData ? isSizeOf(value.getType(), value.getData().size()) : !needsData)
    return success();
  InFlightDiagnostic error = emitError(loc);
  error << "the data of this constant, '" << value.getRawHandle().getKey()
        << "', ";
  if (hasData)
    return error << "has " << value.getData().size()
                 << " bytes, which is not the size of " << value.getType();
  return error << "was elided when the file was printed; print it again "
                  "without a limit on large elements";
}

LogicalResult hlo::checkResources(ModuleOp module, bool needsData) {
  bool isWhole = true;
  module.walk([&](Operation *op) {
    // Constants and globals have neither, and other ops are many.
    if (op->getNumOperands() || op->getNumResults() > 1)
      return;
    for (NamedAttribute named : op->getAttrDictionary())
      if (auto value = dyn_cast<DenseResourceElementsAttr>(named.getValue()))
        isWhole &= succeeded(checkResourceData(op->getLoc(), value, needsData));
  });
  return success(isWhole);
}
