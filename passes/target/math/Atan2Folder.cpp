// No rewrite of the IR avoids the stock folder: upstream's patterns create
// math.atan2, from complex.angle for one, and their driver folds it at once.

#include "passes/target/math/Atan2Folder.h"

#include "mlir/Dialect/CommonFolders.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

#include <cmath>
#include <memory>

using namespace mlir;

static std::optional<APFloat> computeAtan2(const APFloat &y, const APFloat &x) {
  if (&y.getSemantics() == &APFloat::IEEEdouble())
    return APFloat(std::atan2(y.convertToDouble(), x.convertToDouble()));
  if (&y.getSemantics() == &APFloat::IEEEsingle())
    return APFloat(std::atan2(y.convertToFloat(), x.convertToFloat()));
  return std::nullopt;
}

static LogicalResult foldAtan2(Operation *, ArrayRef<Attribute> operands,
                               SmallVectorImpl<OpFoldResult> &results) {
  Attribute angle =
      constFoldBinaryOpConditional<FloatAttr>(operands, computeAtan2);
  if (angle)
    results.push_back(angle);
  return success(angle != nullptr);
}

namespace {
/// Has every hook of math.atan2 but the folder.
struct CorrectedAtan2Op : math::Atan2Op {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CorrectedAtan2Op)
  using Atan2Op::Atan2Op;

  static OperationName::FoldHookFn getFoldHookFn() { return foldAtan2; }
};
} // namespace

/// An op's hooks are the virtual functions of its model. The context and every
/// existing op point to that model, so the new one is built at its address.
static void replaceModel(MLIRContext *context, math::MathDialect *dialect) {
  using Model = RegisteredOperationName::Model<CorrectedAtan2Op>;
  static_assert(sizeof(Model) ==
                sizeof(RegisteredOperationName::Model<math::Atan2Op>));
  void *address = OperationName(math::Atan2Op::getOperationName(), context)
                      .getAsOpaquePointer();
  auto *stock = static_cast<OperationName::Impl *>(address);
  // The TypeID, the interfaces and the attribute names carry over.
  Model corrected(dialect);
  static_cast<OperationName::Impl &>(corrected) = std::move(*stock);
  std::destroy_at(stock);
  new (address) Model(std::move(corrected));
}

void hlo::registerAtan2Folder(DialectRegistry &registry) {
  registry.addExtension(replaceModel);
}
