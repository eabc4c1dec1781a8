#include "passes/frontend/portable/Defaults.h"

#include "dialects/stablehlo/StablehloOps.h"

using namespace mlir;
using namespace mlir::stablehlo;

/// `rank` is the number of dimensions that the op's window has.
static Attribute getDefault(OperationName op, StringRef name, int64_t rank) {
  MLIRContext *context = op.getContext();
  Builder b(context);
  StringRef mnemonic = op.stripDialect();
  auto fill = [&](ArrayRef<int64_t> shape, IntegerAttr value) -> Attribute {
    auto type = RankedTensorType::get(shape, value.getType());
    return type.getNumElements()
               ? DenseElementsAttr::get(type, Attribute(value))
               : DenseElementsAttr::get(type, ArrayRef<Attribute>());
  };
  auto is = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };

  if (is({"arg_attrs", "called_computations", "layout", "operand_layouts",
          "output_operand_aliases", "res_attrs", "result_layouts",
          "result_tilings"}))
    return b.getArrayAttr({});
  if (is({"has_dynamic_root", "has_side_effect", "indices_are_sorted",
          "is_host_transfer", "is_stable", "unique_indices",
          "use_global_device_ids"}) ||
      (name == "lower" && mnemonic == "cholesky"))
    return b.getBoolAttr(false);
  if (is({"backend_config", "sym_visibility"}))
    return b.getStringAttr("");
  if (is({"known_expanding_dimensions", "known_nonexpanding_dimensions"}) ||
      (name == "source_target_pairs" && mnemonic != "collective_permute"))
    return fill({0}, b.getI64IntegerAttr(0));
  if (is({"base_dilations", "lhs_dilation", "rhs_dilation", "window_dilations",
          "window_strides"}))
    return fill({rank}, b.getI64IntegerAttr(1));
  if (name == "padding")
    return fill({rank, 2}, b.getI64IntegerAttr(0));
  if (name == "window_reversal")
    return fill({rank}, b.getBoolAttr(false));
  if (is({"block_scaling_config", "sparsity_config"}))
    return TypeAttr::get(b.getNoneType());
  if (name == "api_version")
    return b.getI32IntegerAttr(1);
  if (name == "version")
    return b.getI64IntegerAttr(0);
  if (name == "dimension" && mnemonic == "sort")
    return b.getI64IntegerAttr(-1);
  if (name == "composite_attributes")
    return b.getDictionaryAttr({});
  if (name == "compare_type")
    return ComparisonTypeAttr::get(context, ComparisonType::NOTYPE);
  if (name == "precision_config") {
    Attribute precision = PrecisionAttr::get(context, Precision::DEFAULT);
    return b.getArrayAttr({precision, precision});
  }
  if (name == "result_accuracy")
    return ResultAccuracyAttr::get(
        context, APFloat(0.0), APFloat(0.0), 0,
        ResultAccuracyModeAttr::get(context, ResultAccuracyMode::DEFAULT));
  return {};
}

bool hlo::isDefaultField(Operation *op, OperationName target, StringRef name,
                         Attribute value) {
  // A call gives both lists of layouts or neither.
  if ((name == "operand_layouts" || name == "result_layouts") &&
      op->getAttr("operand_layouts") != op->getAttr("result_layouts"))
    return false;
  // A composite's version is an i64 only when it is the default.
  if (auto version = dyn_cast<IntegerAttr>(value); version && name == "version")
    return version.getValue().isZero();
  auto list = dyn_cast<DenseElementsAttr>(value);
  int64_t rank =
      list && list.getType().getRank() ? list.getType().getDimSize(0) : 0;
  return value == getDefault(target, name, rank);
}

Attribute hlo::getDefaultField(Operation *op, StringRef name) {
  int64_t rank = 0;
  if (auto dims =
          op->getAttrOfType<ConvDimensionNumbersAttr>("dimension_numbers"))
    rank = dims.getInputSpatialDimensions().size();
  else if (isa<ReduceWindowOp, SelectAndScatterOp>(op))
    rank = cast<ShapedType>(op->getOperand(0).getType()).getRank();
  return getDefault(op->getName(), name, rank);
}
