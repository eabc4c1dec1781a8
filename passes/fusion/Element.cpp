#include "passes/fusion/Element.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;
using linalg::LinalgOp;

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// Extents are read next to `op`, outside the kernel that they go into.
static OpFoldResult getExtent(Operation *op, Value tensor, int64_t dim) {
  OpBuilder b(op);
  return tensor::getMixedSize(b, op->getLoc(), tensor, dim);
}

//===----------------------------------------------------------------------===//
// Classification
//===----------------------------------------------------------------------===//

static bool isScalar(Type type) {
  return type.isSignlessIntOrIndexOrFloat() || isa<ComplexType>(type);
}

static bool holdsScalars(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && isScalar(tensor.getElementType());
}

static std::optional<ElementKind> classifyBody(Block &body) {
  ElementKind kind = ElementKind::Move;
  WalkResult walk = body.walk([&](Operation *op) {
    if (!llvm::all_of(op->getResultTypes(), isScalar) ||
        !isMemoryEffectFree(op) || isa<tensor::DimOp>(op))
      return WalkResult::interrupt();
    if (op->getNumRegions() ||
        (op->getNumResults() && !isa<linalg::IndexOp>(op) && estimateCost(op)))
      kind = ElementKind::Compute;
    return WalkResult::advance();
  });
  return walk.wasInterrupted() ? std::nullopt : std::optional(kind);
}

/// A schedule refers to all the loops of its op, even to the shortest.
static bool keepsReductionLoops(LinalgOp op) {
  return hlo::hasSchedule(op) && op.getNumReductionLoops();
}

bool kernel::canBuildElement(tensor::InsertSliceOp insert) {
  return holdsScalars(insert.getType()) && insert.hasUnitStride() &&
         insert.getSourceType().getRank() == insert.getType().getRank();
}

static std::optional<ElementKind> classifyLinalg(LinalgOp op) {
  if (!op.hasPureTensorSemantics() ||
      !inversePermutation(op.getLoopsToShapesMap()))
    return std::nullopt;
  AffineMap resultMap = op.getIndexingMapMatchingResult(op->getResult(0));
  for (OpResult result : op->getResults())
    if (op.getIndexingMapMatchingResult(result) != resultMap)
      return std::nullopt;
  if (!resultMap.isProjectedPermutation())
    return std::nullopt;
  std::optional<ElementKind> kind = classifyBody(*op.getBlock());
  if (!kind)
    return std::nullopt;

  SmallVector<int64_t> reduced;
  bool reusesInput = false;
  for (auto [dim, extent] : llvm::enumerate(op.getStaticLoopRanges())) {
    if (!resultMap.isFunctionOfDim(dim)) {
      reduced.push_back(extent);
    } else if (extent != 1) {
      for (OpOperand *input : op.getDpsInputOperands())
        reusesInput |= !op.getMatchingIndexingMap(input).isFunctionOfDim(dim);
    }
  }
  if (estimateCount(reduced) <= kTinyExtent && !keepsReductionLoops(op))
    return kind;
  bool multiplies = op.getNumDpsInputs() == 2 &&
                    op.payloadUsesValueFromOperand(op.getDpsInputOperand(1));
  return reusesInput && multiplies ? ElementKind::Contraction
                                   : ElementKind::Reduction;
}

std::optional<ElementKind> kernel::classifyElement(Operation *op) {
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), holdsScalars) ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) {
        return isScalar(type) || holdsScalars(type);
      }))
    return std::nullopt;
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  using Result = std::optional<ElementKind>;
  auto onlyIf = [](bool condition, ElementKind kind) {
    return condition ? Result(kind) : std::nullopt;
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case(classifyLinalg)
      .Case<tensor::CastOp, tensor::EmptyOp>(
          [](auto) { return ElementKind::View; })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
          [&](auto) {
            return onlyIf(
                type.hasStaticShape() &&
                    ShapedType::isStaticShape(getShape(op->getOperand(0))),
                ElementKind::View);
          })
      .Case([&](arith::ConstantOp constant) {
        return onlyIf(isa<SplatElementsAttr>(constant.getValue()),
                      ElementKind::Move);
      })
      .Case([&](tensor::FromElementsOp) {
        return onlyIf(op->getNumOperands() == 1, ElementKind::Move);
      })
      .Case<tensor::SplatOp, tensor::ExtractSliceOp>(
          [](auto) { return ElementKind::Move; })
      .Case([](tensor::ConcatOp) { return ElementKind::Compute; })
      .Case([](tensor::GenerateOp generate) {
        return classifyBody(generate.getBody().front());
      })
      .Case([&](tensor::PadOp pad) {
        return onlyIf(classifyBody(*pad.getBody()).has_value(),
                      ElementKind::Compute);
      })
      .Case([&](tensor::InsertSliceOp insert) {
        // Writing most of a tensor anew costs less than a copy and an update.
        return onlyIf(type.hasStaticShape() && insert->getNumOperands() == 2 &&
                          canBuildElement(insert) &&
                          2 * insert.getSourceType().getNumElements() >
                              type.getNumElements(),
                      ElementKind::Compute);
      })
      .Default(std::nullopt);
}

SmallVector<int64_t> kernel::getLoopOrder(Operation *op) {
  auto order =
      llvm::to_vector(llvm::seq<int64_t>(getShape(op->getResult(0)).size()));
  if (auto linalgOp = dyn_cast<LinalgOp>(op)) {
    AffineMap map = linalgOp.getIndexingMapMatchingResult(op->getResult(0));
    llvm::sort(order, [&](int64_t a, int64_t b) {
      return map.getDimPosition(a) < map.getDimPosition(b);
    });
  }
  return order;
}

SmallVector<Value> kernel::getInputs(Operation *op) {
  SmallVector<Value> inputs;
  auto linalgOp = dyn_cast<LinalgOp>(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isa<TensorType>(operand.get().getType()) &&
        (!linalgOp || linalgOp.payloadUsesValueFromOperand(&operand)))
      inputs.push_back(operand.get());
  op->walk([&](LoadOp load) { inputs.push_back(load.getBuffer()); });
  return inputs;
}

SmallVector<OpFoldResult> kernel::buildResultExtents(Operation *op) {
  OpBuilder b(op);
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (ShapedType::isStaticShape(shape))
    return getAsIndexOpFoldResult(b.getContext(), shape);
  ReifiedRankedShapedTypeDims extents;
  if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
    extents = {tensor::getMixedSizes(b, op->getLoc(), update.getDpsInits()[0])};
  else if (isa<tensor::CastOp>(op))
    extents = {tensor::getMixedSizes(b, op->getLoc(), op->getOperand(0))};
  else
    (void)reifyResultShapes(b, op, extents); // All the other kinds can.
  // The type decides which extents are constants.
  for (auto [extent, size] : llvm::zip(extents[0], shape))
    extent = ShapedType::isStatic(size)
                 ? OpFoldResult(b.getIndexAttr(size))
                 : getValueOrCreateConstantIndexOp(b, op->getLoc(), extent);
  return extents[0];
}

//===----------------------------------------------------------------------===//
// Linalg
//===----------------------------------------------------------------------===//

Operation *kernel::findWidenedExtremum(LinalgOp op) {
  Block *body = op.getBlock();
  if (op->getNumResults() != 1 || body->getNumArguments() != 2)
    return nullptr;
  auto rounding =
      body->getTerminator()->getOperand(0).getDefiningOp<arith::TruncFOp>();
  Operation *extremum = rounding ? rounding.getIn().getDefiningOp() : nullptr;
  if (!isa_and_present<arith::MaximumFOp, arith::MinimumFOp>(extremum))
    return nullptr;
  auto isExtended = [&](Value argument) {
    return argument.getType() == rounding.getType() &&
           llvm::any_of(extremum->getOperands(), [&](Value operand) {
             auto extension = operand.getDefiningOp<arith::ExtFOp>();
             return extension && extension.getIn() == argument;
           });
  };
  return llvm::all_of(body->getArguments(), isExtended) ? extremum : nullptr;
}

namespace {
class LinalgElement {
public:
  LinalgElement(OpBuilder &b, LinalgOp op, ArrayRef<IndexExpr> at)
      : b(b), op(op), loc(op.getLoc()), ivs(op.getNumLoops()) {
    AffineMap map = op.getIndexingMapMatchingResult(op->getResult(0));
    for (auto [i, subscript] : llvm::enumerate(at))
      ivs[map.getDimPosition(i)] = subscript;
    for (unsigned dim = 0; dim < ivs.size(); ++dim) {
      if (map.isFunctionOfDim(dim))
        continue;
      reducedDims.push_back(dim);
      for (OpOperand &operand : op->getOpOperands()) {
        AffineMap indexing = op.getMatchingIndexingMap(&operand);
        if (auto axis = indexing.getResultPosition(b.getAffineDimExpr(dim))) {
          extents.push_back(getExtent(op, operand.get(), *axis));
          break;
        }
      }
    }
  }

  SmallVector<Value> build() {
    SmallVector<int64_t> shape = decomposeMixedValues(extents).first;
    bool isUnrolled =
        estimateCount(shape) <= kTinyExtent && !keepsReductionLoops(op);
    bool runsOnce = isUnrolled && estimateCount(shape) == 1;
    SmallVector<Value> state;
    for (OpOperand &init : op.getDpsInitsMutable())
      state.push_back(runsOnce && !op.payloadUsesValueFromOperand(&init)
                          ? Value()
                          : load(init));
    if (isUnrolled) {
      for (int64_t i = 0; i < estimateCount(shape); ++i) {
        setReducedIvs(delinearize(i, shape));
        state = cloneBody(state);
      }
      return state;
    }
    if (Operation *combiner = findCombiner())
      return {buildReduce(combiner, state[0])};
    if (Operation *extremum = findWidenedExtremum(op))
      return {buildWideReduce(extremum, state[0])};
    return buildOrderedLoops(state);
  }

private:
  void setReducedIvs(ArrayRef<IndexExpr> values) {
    for (auto [dim, value] : llvm::zip_equal(reducedDims, values))
      ivs[dim] = value;
  }

  Value load(OpOperand &operand) {
    if (op.isScalar(&operand))
      return operand.get();
    AffineMap map = op.getMatchingIndexingMap(&operand);
    return createLoad(b, loc, operand.get(), applyMap(b, loc, map, ivs));
  }

  /// Gives what the body yields or, with `combiner`, what that op takes in.
  SmallVector<Value> cloneBody(ArrayRef<Value> state,
                               Operation *combiner = nullptr) {
    IRMapping mapping;
    for (OpOperand *input : op.getDpsInputOperands())
      if (op.payloadUsesValueFromOperand(input))
        mapping.map(op.getMatchingBlockArgument(input), load(*input));
    mapping.map(op.getRegionOutputArgs(), state);
    SmallVector<linalg::IndexOp> indices;
    for (Operation &inner : op.getBlock()->without_terminator())
      if (&inner != combiner)
        b.clone(inner, mapping)->walk([&](linalg::IndexOp index) {
          indices.push_back(index);
        });
    Operation *last = combiner ? combiner : op.getBlock()->getTerminator();
    SmallVector<Value> results;
    for (Value value : last->getOperands())
      if (!combiner || value != op.getRegionOutputArgs()[0])
        results.push_back(mapping.lookupOrDefault(value));
    for (linalg::IndexOp index : indices) {
      OpBuilder before(index);
      Value value = ivs[index.getDim()].materialize(before, loc);
      llvm::replace(results, Value(index), value);
      index.replaceAllUsesWith(value);
      index.erase();
    }
    return results;
  }

  /// The one op through which the accumulator passes, if it may be reordered.
  Operation *findCombiner() {
    BlockArgument accumulator = op.getRegionOutputArgs()[0];
    if (op->getNumResults() != 1 || !accumulator.hasOneUse() ||
        accumulator.getType().isIndex())
      return nullptr;
    Operation *combiner = *accumulator.user_begin();
    bool isYielded = combiner->hasOneUse() &&
                     *combiner->user_begin() == op.getBlock()->getTerminator();
    return isYielded && getCombiningKind(combiner) ? combiner : nullptr;
  }

  /// An extremum is one of its terms, so one rounding at the end is exact.
  Value buildWideReduce(Operation *extremum, Value init) {
    Type wide = extremum->getResult(0).getType();
    Value total =
        buildReduce(extremum, b.createOrFold<arith::ExtFOp>(loc, wide, init),
                    [&]() -> Value {
                      return arith::ExtFOp::create(
                          b, loc, wide, load(*op.getDpsInputOperand(0)));
                    });
    return arith::TruncFOp::create(b, loc, init.getType(), total);
  }

  Value buildReduce(Operation *combiner, Value init,
                    function_ref<Value()> buildTerm = nullptr) {
    OpBuilder::InsertionGuard guard(b);
    Subscripts reduced;
    vector::CombiningKind kind = *getCombiningKind(combiner);
    ReduceOp reduce;
    if (keepsReductionLoops(op)) {
      reduce = ReduceOp::create(b, loc, kind, init, extents);
      b.setInsertionPointToStart(reduce.getBody());
      reduced = toSubscripts(reduce.getBody()->getArguments());
    } else {
      reduce = enterLoops<ReduceOp>(b, loc, extents, reduced, kind, init);
    }
    setReducedIvs(reduced);
    YieldOp::create(b, loc,
                    buildTerm ? buildTerm() : cloneBody({}, combiner)[0]);
    return reduce;
  }

  SmallVector<Value> buildOrderedLoops(ValueRange inits) {
    SmallVector<Value> zeros(extents.size(),
                             arith::ConstantIndexOp::create(b, loc, 0));
    SmallVector<Value> ones(extents.size(),
                            arith::ConstantIndexOp::create(b, loc, 1));
    return scf::buildLoopNest(
               b, loc, zeros, getValueOrCreateConstantIndexOp(b, loc, extents),
               ones, inits,
               [&](OpBuilder &, Location, ValueRange loops, ValueRange state) {
                 setReducedIvs(toSubscripts(loops));
                 return cloneBody(llvm::to_vector(state));
               })
        .results;
  }

  OpBuilder &b;
  LinalgOp op;
  Location loc;
  Subscripts ivs;
  SmallVector<unsigned> reducedDims;
  SmallVector<OpFoldResult> extents;
};
} // namespace

//===----------------------------------------------------------------------===//
// Tensor ops
//===----------------------------------------------------------------------===//

/// Gives `inside` where each of `margins` is at least zero, else `outside`.
static Value buildGuarded(OpBuilder &b, Location loc, Type type,
                          ArrayRef<IndexExpr> margins,
                          function_ref<Value()> inside,
                          function_ref<Value()> outside) {
  Value condition;
  for (const IndexExpr &margin : margins) {
    std::optional<IndexExpr::Range> range = margin.getRange();
    if (range && range->high < 0)
      return outside();
    if (range && range->low >= 0)
      continue;
    Value holds = arith::CmpIOp::create(
        b, loc, arith::CmpIPredicate::sge, margin.materialize(b, loc),
        arith::ConstantIndexOp::create(b, loc, 0));
    condition =
        condition ? arith::AndIOp::create(b, loc, condition, holds) : holds;
  }
  if (!condition)
    return inside();
  auto branch = scf::IfOp::create(b, loc, type, condition, true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, loc, inside());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, loc, outside());
  return branch.getResult(0);
}

/// Reads `box`, placed at `corner`, where it covers `at`.
static Value buildBox(OpBuilder &b, Operation *op, Value box,
                      ArrayRef<OpFoldResult> corner, ArrayRef<IndexExpr> at,
                      function_ref<Value()> outside) {
  Subscripts inner, margins;
  for (auto [dim, subscript] : llvm::enumerate(at)) {
    inner.push_back(subscript - IndexExpr::of(corner[dim]));
    int64_t size = getShape(box)[dim];
    if (isZeroInteger(corner[dim]) && ShapedType::isStatic(size) &&
        size == getShape(op->getResult(0))[dim])
      continue;
    margins.push_back(inner.back());
    margins.push_back(IndexExpr::of(getExtent(op, box, dim)) - 1 -
                      inner.back());
  }
  return buildGuarded(
      b, op->getLoc(), getElementTypeOrSelf(box), margins,
      [&] { return createLoad(b, op->getLoc(), box, inner); }, outside);
}

/// Finds the operand by bisection.
static Value buildConcat(OpBuilder &b, tensor::ConcatOp op, ValueRange inputs,
                         Subscripts at) {
  if (inputs.size() == 1)
    return createLoad(b, op.getLoc(), inputs[0], at);
  ValueRange before = inputs.take_front(inputs.size() / 2);
  Subscripts after = at;
  IndexExpr &position = after[op.getDim()];
  for (Value input : before)
    position = position - IndexExpr::of(getExtent(op, input, op.getDim()));
  return buildGuarded(
      b, op.getLoc(), op.getType().getElementType(), position,
      [&] {
        return buildConcat(b, op, inputs.drop_front(before.size()), after);
      },
      [&] { return buildConcat(b, op, before, at); });
}

static Value cloneGenerator(OpBuilder &b, Block &body, ArrayRef<IndexExpr> at) {
  IRMapping mapping;
  for (auto [argument, subscript] : llvm::zip_equal(body.getArguments(), at))
    if (!argument.use_empty())
      mapping.map(argument, subscript.materialize(b, argument.getLoc()));
  for (Operation &op : body.without_terminator())
    b.clone(op, mapping);
  return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
}

static Value buildConstant(OpBuilder &b, Location loc, Type type,
                           Attribute value) {
  if (isa<ComplexType>(type))
    return complex::ConstantOp::create(b, loc, type, cast<ArrayAttr>(value));
  return arith::ConstantOp::create(b, loc, cast<TypedAttr>(value));
}

static Attribute getZero(Builder &b, Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  if (!complex)
    return b.getZeroAttr(type);
  Attribute part = b.getZeroAttr(complex.getElementType());
  return b.getArrayAttr({part, part});
}

Subscripts kernel::buildSliceSubscripts(OpBuilder &b,
                                        OffsetSizeAndStrideOpInterface slice,
                                        ArrayRef<IndexExpr> at) {
  llvm::SmallBitVector dropped =
      isa<tensor::ExtractSliceOp>(slice)
          ? cast<tensor::ExtractSliceOp>(slice).getDroppedDims()
          : cast<tensor::InsertSliceOp>(slice).getDroppedDims();
  AffineExpr index, offset, stride;
  bindDims(b.getContext(), index, offset);
  bindSymbols(b.getContext(), stride);
  AffineMap map = AffineMap::get(2, 1, index * stride + offset);
  Subscripts whole;
  for (const auto &[dim, start, step] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedStrides())) {
    IndexExpr subscript = dropped[dim] ? IndexExpr(0) : at.consume_front();
    whole.append(
        applyMap(b, slice.getLoc(), map,
                 {subscript, IndexExpr::of(start), IndexExpr::of(step)}));
  }
  return whole;
}

SmallVector<Value> kernel::buildElement(OpBuilder &b, Operation *op,
                                        ArrayRef<IndexExpr> at) {
  if (auto linalgOp = dyn_cast<LinalgOp>(op))
    return LinalgElement(b, linalgOp, at).build();

  Location loc = op->getLoc();
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto loadFirst = [&](ArrayRef<IndexExpr> subscripts) {
    return createLoad(b, loc, op->getOperand(0), subscripts);
  };
  return {TypeSwitch<Operation *, Value>(op)
              .Case([&](tensor::CastOp) { return loadFirst(at); })
              .Case([&](tensor::EmptyOp) {
                return buildConstant(b, loc, type, getZero(b, type));
              })
              .Case([&](arith::ConstantOp constant) {
                auto splat = cast<SplatElementsAttr>(constant.getValue());
                return buildConstant(b, loc, type,
                                     splat.getSplatValue<Attribute>());
              })
              .Case<tensor::FromElementsOp, tensor::SplatOp>(
                  [&](auto) { return op->getOperand(0); })
              .Case([&](tensor::ExtractSliceOp slice) {
                return loadFirst(buildSliceSubscripts(b, slice, at));
              })
              .Case([&](tensor::ConcatOp concat) {
                return buildConcat(b, concat, concat.getInputs(),
                                   Subscripts(at));
              })
              .Case([&](tensor::GenerateOp generate) {
                return cloneGenerator(b, generate.getBody().front(), at);
              })
              .Case([&](tensor::PadOp pad) {
                return buildBox(
                    b, op, pad.getSource(), pad.getMixedLowPad(), at,
                    [&] { return cloneGenerator(b, *pad.getBody(), at); });
              })
              .Case([&](tensor::InsertSliceOp insert) {
                return buildBox(
                    b, op, insert.getSource(), insert.getMixedOffsets(), at,
                    [&] { return createLoad(b, loc, insert.getDest(), at); });
              })
              .Default([&](Operation *reshape) {
                return loadFirst(
                    delinearize(linearize(at, getShape(reshape->getResult(0))),
                                getShape(reshape->getOperand(0))));
              })};
}
