#include "dialects/chlo/ChloOps.h"
#include "dialects/hlo/Assembly.h"
#include "dialects/hlo/Dialect.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::chlo;

#include "dialects/chlo/ChloDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/chlo/ChloAttrs.cpp.inc"

void ChloDialect::initialize() {
  hlo::loadShapeDialects(getContext());
  registerChloDialectOperations(this);
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/chlo/ChloAttrs.cpp.inc"
      >();
  addInterfaces<hlo::InlinerInterface>();
}

Operation *ChloDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return hlo::materialize<ConstantOp>(builder, value, type, loc);
}

// The bytecode of jaxlib 0.10 has a slot for `k` alone. Where there is also
// `is_stable`, the slot holds both, in an array.
void TopKOp::writeProperties(DialectBytecodeWriter &writer) {
  if (BoolAttr stable = getIsStableAttr())
    writer.writeAttribute(ArrayAttr::get(getContext(), {getKAttr(), stable}));
  else
    writer.writeAttribute(getKAttr());
}

/// A later jaxlib has a slot for `is_stable` before that of `k`, and only the
/// number of slots tells. That one is skipped: a stable result is always right.
static Attribute readLastSlot(DialectBytecodeReader &reader) {
  ScopedDiagnosticHandler silence(reader.getContext(), [](Diagnostic &) {});
  Attribute first, second;
  (void)reader.readAttribute(first);
  return succeeded(reader.readAttribute(second)) ? second : first;
}

LogicalResult TopKOp::readProperties(DialectBytecodeReader &reader,
                                     OperationState &state) {
  Attribute slot = readLastSlot(reader);
  if (!slot)
    return reader.emitError("the properties of chlo.top_k are malformed");
  auto &properties = state.getOrAddProperties<Properties>();
  if (auto both = dyn_cast<ArrayAttr>(slot); both && both.size() == 2) {
    slot = both[0];
    properties.is_stable = dyn_cast<BoolAttr>(both[1]);
  }
  properties.k = dyn_cast<IntegerAttr>(slot);
  return success();
}
