// Replaces unsigned integer types by signless ones.

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/simplify/Passes.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace mlir::hlo {
#define GEN_PASS_DEF_STABLEHLOCONVERTTOSIGNLESSPASS
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

/// Whether the bits of the op's results can depend on signedness.
static bool dependsOnSign(Operation *op) {
  static constexpr StringLiteral kIndifferent[] = {
      // clang-format off
      "add", "and", "bitcast_convert", "broadcast", "broadcast_in_dim", "case",
      "composite", "concatenate", "constant", "count_leading_zeros",
      "get_dimension_size", "get_tuple_element", "if", "iota", "map",
      "multiply", "negate", "not", "optimization_barrier", "or", "pad",
      "popcnt", "reshape", "return", "reverse", "select", "shift_left",
      "shift_right_arithmetic", "shift_right_logical", "slice", "sort",
      "subtract", "transpose", "tuple", "while", "xor"
      // clang-format on
  };
  return llvm::is_contained<StringRef>({"stablehlo", "mhlo", "chlo"},
                                       op->getName().getDialectNamespace()) &&
         !llvm::is_contained(kIndifferent, op->getName().stripDialect());
}

static Value bitcast(OpBuilder &builder, Value value, Type type) {
  Location loc = value.getLoc();
  if (isa<TupleType>(type))
    return UnrealizedConversionCastOp::create(builder, loc, type, value)
        .getResult(0);
  return stablehlo::BitcastConvertOp::create(builder, loc, type, value);
}

namespace {
struct ConvertToSignlessPass final
    : hlo::impl::StablehloConvertToSignlessPassBase<ConvertToSignlessPass> {
  void runOnOperation() override {
    AttrTypeReplacer replacer;
    replacer.addReplacement([](IntegerType type) {
      return IntegerType::get(type.getContext(), type.getWidth());
    });
    replacer.addReplacement([&](DenseIntElementsAttr value) {
      Type signless = replacer.replace(value.getElementType());
      return std::pair(Attribute(value.bitcast(signless)), WalkResult::skip());
    });
    replacer.addReplacement([&](IntegerAttr value) {
      Attribute signless =
          IntegerAttr::get(replacer.replace(value.getType()), value.getValue());
      return std::pair(signless, WalkResult::skip());
    });

    SmallVector<Operation *> kept, changed;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      bool keep = dependsOnSign(op);
      (keep ? kept : changed).push_back(op);
      return keep ? WalkResult::skip() : WalkResult::advance();
    });

    for (Operation *op : kept)
      isolate(op, replacer, changed);
    for (Operation *op : changed) {
      replacer.replaceElementsIn(op, /*replaceAttrs=*/true,
                                 /*replaceLocs=*/false, /*replaceTypes=*/true);
    }
    for (Operation *op : changed) {
      if (isa<UnrealizedConversionCastOp>(op) &&
          llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
        op->replaceAllUsesWith(op->getOperands());
        op->erase();
      }
    }
  }

  /// Puts bitcasts between the op, with its regions, and the rest.
  static void isolate(Operation *op, AttrTypeReplacer &replacer,
                      SmallVector<Operation *> &changed) {
    OpBuilder builder(op);
    op->walk([&](Operation *user) {
      for (OpOperand &use : user->getOpOperands()) {
        Value value = use.get();
        if (replacer.replace(value.getType()) != value.getType() &&
            !op->isAncestor(value.getParentRegion()->getParentOp()))
          use.set(bitcast(builder, value, value.getType()));
      }
    });
    // The casts get their signless type last, so that the ops after this one
    // still see which of their operands are unsigned.
    builder.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      if (replacer.replace(result.getType()) == result.getType())
        continue;
      Value cast = bitcast(builder, result, result.getType());
      result.replaceAllUsesExcept(cast, cast.getDefiningOp());
      changed.push_back(cast.getDefiningOp());
    }
  }
};
} // namespace
