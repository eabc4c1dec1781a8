// Dynamic ops whose sizes are known become their static equivalents.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::mhlo;
using hlo::matchIntegers;

static bool isStatic(Value value) {
  return cast<ShapedType>(value.getType()).hasStaticShape();
}

/// Creates `Static` with the result types and attributes of `op`. Its first
/// operands stay; each of the others, a constant, becomes one of `attributes`.
template <typename Static>
static FailureOr<Static> createStatic(PatternRewriter &rewriter, Operation *op,
                                      ArrayRef<StringRef> attributes) {
  if (op->getNumOperands() <= attributes.size())
    return rewriter.notifyMatchFailure(op, "has too few operands");
  NamedAttrList all;
  for (NamedAttribute attribute : op->getAttrs())
    if (llvm::is_contained(Static::getAttributeNames(),
                           attribute.getName().strref()))
      all.push_back(attribute);
  for (auto [name, operand] :
       llvm::zip(attributes, op->getOperands().take_back(attributes.size()))) {
    auto values = matchIntegers(operand);
    if (!values)
      return rewriter.notifyMatchFailure(op, "a size is not constant");
    auto type =
        cast<ShapedType>(operand.getType()).clone(rewriter.getI64Type());
    all.set(name, DenseIntElementsAttr::get(type, ArrayRef(*values)));
  }
  return Static::create(rewriter, op->getLoc(), op->getResultTypes(),
                        op->getOperands().drop_back(attributes.size()),
                        all.getAttrs());
}

template <typename Static>
static LogicalResult makeStatic(PatternRewriter &rewriter, Operation *op,
                                ArrayRef<StringRef> attributes) {
  FailureOr<Static> result = createStatic<Static>(rewriter, op, attributes);
  if (succeeded(result))
    rewriter.replaceOp(op, *result);
  return result;
}

static LogicalResult staticPad(DynamicPadOp op, PatternRewriter &rewriter) {
  return makeStatic<PadOp>(
      rewriter, op,
      {"edge_padding_low", "edge_padding_high", "interior_padding"});
}

static LogicalResult staticGather(DynamicGatherOp op,
                                  PatternRewriter &rewriter) {
  return makeStatic<GatherOp>(rewriter, op, {"slice_sizes"});
}

static LogicalResult staticConv(DynamicConvOp op, PatternRewriter &rewriter) {
  if (cast<ShapedType>(op->getOperand(2).getType()).getRank() != 2)
    return rewriter.notifyMatchFailure(op, "padding is no list of pairs");
  return makeStatic<ConvolutionOp>(rewriter, op, {"padding"});
}

/// What must be added to `start` to give `limit`, if that is a constant.
static std::optional<SmallVector<int64_t>> matchDistance(Value start,
                                                         Value limit) {
  auto add = limit.getDefiningOp<AddOp>();
  if (!add || (add.getLhs() != start && add.getRhs() != start))
    return std::nullopt;
  return matchIntegers(add.getLhs() == start ? add.getRhs() : add.getLhs());
}

/// With only the sizes constant, as JAX writes them, it is a dynamic_slice.
static LogicalResult staticSlice(RealDynamicSliceOp op,
                                 PatternRewriter &rewriter) {
  if (succeeded(makeStatic<SliceOp>(
          rewriter, op, {"start_indices", "limit_indices", "strides"})))
    return success();
  Value start = op.getStartIndices();
  auto sizes = matchDistance(start, op.getLimitIndices());
  auto strides = matchIntegers(op.getStrides());
  auto indexType = cast<ShapedType>(start.getType());
  if (!sizes || !strides || indexType.getElementType().isIndex() ||
      llvm::any_of(*strides, [](int64_t stride) { return stride != 1; }) ||
      llvm::any_of(*sizes, [](int64_t size) { return size < 0; }))
    return rewriter.notifyMatchFailure(op, "sizes are not constant");

  Location loc = op.getLoc();
  SmallVector<Value> indices;
  for (int64_t dim : llvm::seq<int64_t>(sizes->size())) {
    Value index = SliceOp::create(rewriter, loc, indexType.clone({1}), start,
                                  rewriter.getI64TensorAttr({dim}),
                                  rewriter.getI64TensorAttr({dim + 1}),
                                  rewriter.getI64TensorAttr({1}));
    indices.push_back(ReshapeOp::create(
        rewriter, loc, indexType.clone(ArrayRef<int64_t>()), index));
  }
  Value slice = DynamicSliceOp::create(
      rewriter, loc, cast<ShapedType>(op.getType()).clone(*sizes),
      op.getOperand(), indices, rewriter.getI64TensorAttr(*sizes));
  hlo::replaceWithCasts(rewriter, op, slice);
  return success();
}

// The next three need only their types: a shape operand that disagrees with a
// static result is undefined behavior.

static LogicalResult staticBroadcast(DynamicBroadcastInDimOp op,
                                     PatternRewriter &rewriter) {
  if (!isStatic(op) || !isStatic(op.getOperand()))
    return rewriter.notifyMatchFailure(op, "a type is dynamic");
  rewriter.replaceOpWithNewOp<BroadcastInDimOp>(
      op, op.getType(), op.getOperand(), op.getBroadcastDimensions());
  return success();
}

static LogicalResult staticReshape(DynamicReshapeOp op,
                                   PatternRewriter &rewriter) {
  if (!isStatic(op) || !isStatic(op.getOperand()))
    return rewriter.notifyMatchFailure(op, "a type is dynamic");
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), op.getOperand());
  return success();
}

static LogicalResult staticIota(DynamicIotaOp op, PatternRewriter &rewriter) {
  if (!isStatic(op))
    return rewriter.notifyMatchFailure(op, "the type is dynamic");
  rewriter.replaceOpWithNewOp<IotaOp>(op, op.getType(), op.getIotaDimension());
  return success();
}

/// JAX names the reducer, whose body the static op holds.
static LogicalResult staticReduceWindow(CustomCallOp op,
                                        PatternRewriter &rewriter) {
  ArrayAttr called = op.getCalledComputationsAttr();
  auto reducer = called && called.size() == 1
                     ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                           op, cast<SymbolRefAttr>(called[0]))
                     : func::FuncOp();
  if (!reducer || !reducer.getBody().hasOneBlock() ||
      op->getNumOperands() != 2 * op->getNumResults() + 5)
    return rewriter.notifyMatchFailure(op, "is malformed");
  auto result = createStatic<ReduceWindowOp>(
      rewriter, op,
      {"window_dimensions", "window_strides", "base_dilations",
       "window_dilations", "padding"});
  if (failed(result))
    return failure();
  Region &body = result->getBody();
  rewriter.cloneRegionBefore(reducer.getBody(), body, body.end());
  rewriter.replaceOp(op, *result);
  Operation *exit = body.front().getTerminator();
  rewriter.setInsertionPoint(exit);
  rewriter.replaceOpWithNewOp<mhlo::ReturnOp>(exit, exit->getOperands());
  return success();
}

static LogicalResult staticTopK(CustomCallOp op, PatternRewriter &rewriter) {
  auto k = op->getNumOperands() == 2 && op->getNumResults() == 2
               ? matchIntegers(op->getOperand(1))
               : std::nullopt;
  if (!k || k->size() != 1)
    return rewriter.notifyMatchFailure(op, "k is not constant");
  rewriter.replaceOpWithNewOp<TopKOp>(
      op, op->getResultTypes(), op->getOperand(0),
      rewriter.getNamedAttr("k", rewriter.getI64IntegerAttr(k->front())));
  return success();
}

static LogicalResult staticRng(CustomCallOp op, PatternRewriter &rewriter) {
  auto algorithm = op->getAttrOfType<RngAlgorithmAttr>("rng_algorithm");
  if (!algorithm || op->getNumOperands() != 2 || op->getNumResults() != 2 ||
      !isStatic(op->getResult(1)))
    return rewriter.notifyMatchFailure(op, "the shape is not known");
  rewriter.replaceOpWithNewOp<RngBitGeneratorOp>(
      op, op->getResultTypes(), op->getOperand(0),
      rewriter.getNamedAttr("rng_algorithm", algorithm));
  return success();
}

/// Operands that only give the results' shapes go once those are static.
static LogicalResult dropShapeOperands(CustomCallOp op,
                                       PatternRewriter &rewriter) {
  auto indices =
      op->getAttrOfType<DenseIntElementsAttr>("indices_of_shape_operands");
  if (!indices || !llvm::all_of(op->getResults(), isStatic))
    return rewriter.notifyMatchFailure(op, "needs all its operands");
  BitVector dropped(op->getNumOperands());
  for (uint64_t index : hlo::getInts(indices)) {
    if (index >= dropped.size())
      return rewriter.notifyMatchFailure(op, "names a missing operand");
    dropped.set(index);
  }
  rewriter.modifyOpInPlace(op, [&] {
    op->eraseOperands(dropped);
    op->removeDiscardableAttr("indices_of_shape_operands");
    if (ArrayAttr layouts = op.getOperandLayoutsAttr()) {
      SmallVector<Attribute> kept;
      for (auto [index, layout] : llvm::enumerate(layouts))
        if (!dropped[index])
          kept.push_back(layout);
      op.setOperandLayoutsAttr(rewriter.getArrayAttr(kept));
    }
  });
  return success();
}

static LogicalResult staticCustomCall(CustomCallOp op,
                                      PatternRewriter &rewriter) {
  if (!llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return rewriter.notifyMatchFailure(op, "a result is no tensor");
  StringRef target = op.getCallTargetName();
  if (target == "stablehlo.dynamic_reduce_window")
    return staticReduceWindow(op, rewriter);
  if (target == "stablehlo.dynamic_top_k")
    return staticTopK(op, rewriter);
  if (target == "stablehlo.dynamic_rng_bit_generator")
    return staticRng(op, rewriter);
  if (target == "stablehlo.shape_refinement_operand_wrapper" &&
      op->getNumOperands() && op->getNumResults() == 1) {
    hlo::replaceWithCasts(rewriter, op, op->getOperand(0));
    return success();
  }
  return dropShapeOperands(op, rewriter);
}

void hlo::populateDynamismPatterns(RewritePatternSet &patterns) {
  patterns.add(staticPad).add(staticGather).add(staticConv).add(staticSlice);
  patterns.add(staticBroadcast).add(staticReshape).add(staticIota);
  patterns.add(staticCustomCall);
}
