// Gives every result a buffer of its own. A buffer is written once, so a tensor
// view of it stays valid for the ops that have no lmhlo form.

#include "dialects/lmhlo/LmhloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/classic/buffer/EquivalentOps.h"
#include "passes/classic/buffer/Passes.h"
#include "passes/linalg/scalar/ResultAccuracy.h"
#include "passes/linalg/scalar/ScalarOps.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_HLOTOLHLOPASS
#include "passes/classic/buffer/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static bool fitsInBuffer(Type type) { return getBufferType(type) != type; }

/// lmhlo's ops take ranked buffers only.
static bool fitInBuffers(TypeRange types) {
  return llvm::all_of(types, [](Type type) {
    return isa<RankedTensorType>(type) && fitsInBuffer(type);
  });
}

static bool areStatic(TypeRange types) {
  return llvm::all_of(
      types, [](Type type) { return cast<ShapedType>(type).hasStaticShape(); });
}

/// Whether `op` says nothing that its lmhlo form cannot.
static bool hasBufferForm(Operation *op) {
  if (!isa_and_present<mhlo::MhloDialect>(op->getDialect()) ||
      !op->getNumResults() || !fitInBuffers(op->getOperandTypes()) ||
      !fitInBuffers(op->getResultTypes()) ||
      isa<mhlo::CaseOp, mhlo::FusionOp, mhlo::WhileOp>(op) ||
      (isa<mhlo::ScatterOp>(op) && op->getNumResults() != 1))
    return false;
  if (auto call = dyn_cast<mhlo::CustomCallOp>(op))
    return !call.getOperandLayoutsAttr() &&
           call.getCalledComputations().empty() &&
           areStatic(op->getResultTypes());
  if (isa<mhlo::RealOp, mhlo::ImagOp>(op))
    return isa<ComplexType>(getElementTypeOrSelf(op->getOperand(0)));
  if (Attribute groups = op->getAttr("replica_groups");
      groups &&
      (!isa<DenseIntElementsAttr>(groups) ||
       op->getAttr("split_dimension") != op->getAttr("concat_dimension")))
    return false;
  std::optional<RegisteredOperationName> equivalent = findBufferEquivalent(op);
  return equivalent && !op->getAttr("algorithm") &&
         !hasAccuracyRequirement(op) && !op->getAttr("has_dynamic_root") &&
         llvm::all_of(op->getRegions(),
                      [](Region &region) { return region.hasOneBlock(); });
}

/// An elementwise op that lmhlo lacks, such as erf, becomes the body of a map.
static Operation *wrapInMap(ImplicitLocOpBuilder &b, Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  OpBuilder::InsertionGuard guard(b);
  auto map = mhlo::MapOp::create(
      b, type, op->getOperands(),
      b.getI64TensorAttr(llvm::to_vector(llvm::seq(type.getRank()))));
  op->replaceAllUsesWith(map);
  Block *body = b.createBlock(&map.getComputation());
  auto getScalarType = [](Value tensor) {
    return RankedTensorType::get({}, getElementTypeOrSelf(tensor));
  };
  for (OpOperand &operand : op->getOpOperands())
    operand.set(body->addArgument(getScalarType(operand.get()), b.getLoc()));
  op->getResult(0).setType(getScalarType(map));
  op->moveBefore(mhlo::ReturnOp::create(b, op->getResults()));
  return map;
}

/// Whether all that enters and leaves the regions of `op` has a fixed size.
static bool hasStaticBuffers(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Region &region : op->getRegions()) {
    llvm::append_range(types, region.getArgumentTypes());
    llvm::append_range(types,
                       region.front().getTerminator()->getOperandTypes());
  }
  return fitInBuffers(types) && areStatic(types);
}

/// Whether the regions of `op` move to buffers.
static bool isEntered(Operation *op) {
  if (isa<mhlo::WhileOp, mhlo::IfOp, mhlo::CaseOp, mhlo::FusionOp>(op))
    return hasStaticBuffers(op);
  return isa<RegionBranchOpInterface>(op) &&
         !isa<mhlo::MhloDialect>(op->getDialect());
}

/// The functions that something which stays on tensors refers to.
static SetVector<StringAttr> findTensorFunctions(ModuleOp module) {
  SetVector<StringAttr> names;
  auto addReferences = [&](Operation *op) {
    op->getAttrDictionary().walk(
        [&](SymbolRefAttr symbol) { names.insert(symbol.getRootReference()); });
  };
  for (auto function : module.getOps<func::FuncOp>())
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<func::CallOp>(op) || isEntered(op))
        return WalkResult::advance();
      op->walk(addReferences);
      return WalkResult::skip();
    });
  SymbolTable symbols(module);
  for (size_t i = 0; i < names.size(); ++i)
    if (Operation *function = symbols.lookup(names[i]))
      function->walk(addReferences);
  return names;
}

namespace {
class Bufferizer {
public:
  Bufferizer(ModuleOp module, bool lmhloOnly)
      : b(module.getLoc(), module.getContext()), lmhloOnly(lmhloOnly),
        tensorFunctions(findTensorFunctions(module)) {}

  void convertFunction(func::FuncOp function) {
    if (tensorFunctions.contains(function.getSymNameAttr()))
      return;
    function.setType(b.getFunctionType(
        llvm::map_to_vector(function.getArgumentTypes(), getBufferType),
        llvm::map_to_vector(function.getResultTypes(), getBufferType)));
    for (Block &block : function.getBody())
      retype(block.getArguments(), &block, block.begin());
    convertRegion(function.getBody());
    for (Operation *view : views)
      if (view->use_empty())
        view->erase();
    views.clear();
  }

private:
  Value viewAsTensor(Value buffer) {
    Operation *view = viewBuffer(b, buffer).getDefiningOp();
    views.insert(view);
    return view->getResult(0);
  }

  Value getBuffer(Value tensor) {
    Type type = getBufferType(tensor.getType());
    if (type == tensor.getType())
      return tensor;
    if (views.contains(tensor.getDefiningOp()))
      return tensor.getDefiningOp()->getOperand(0);
    return bufferization::ToBufferOp::create(b, type, tensor,
                                             /*read_only=*/true);
  }

  /// Turns `values` into buffers in place, behind views made at `point`.
  void retype(ValueRange values, Block *block, Block::iterator point) {
    b.setInsertionPoint(block, point);
    for (Value value : values) {
      if (!fitsInBuffer(value.getType()))
        continue;
      value.setType(getBufferType(value.getType()));
      Value view = viewAsTensor(value);
      value.replaceAllUsesExcept(view, view.getDefiningOp());
    }
  }

  void replace(Operation *op, ValueRange buffers) {
    for (auto [result, buffer] : llvm::zip_equal(op->getResults(), buffers))
      result.replaceAllUsesWith(viewAsTensor(buffer));
    op->erase();
  }

  Value allocate(Type tensor, ValueRange dynamicSizes = {}) {
    return memref::AllocOp::create(b, cast<MemRefType>(getBufferType(tensor)),
                                   dynamicSizes);
  }

  void copy(Value from, Value to) {
    lmhlo::CopyOp::create(b, TypeRange(), ValueRange{from, to});
  }

  /// `shape` is a tensor. memref.reshape gives a rank just if its length is
  /// static.
  Value reshape(Value buffer, Value shape, Type type) {
    int64_t rank = cast<ShapedType>(shape.getType()).getDimSize(0);
    Type element = getElementTypeOrSelf(type), direct = type;
    if (ShapedType::isDynamic(rank))
      direct = UnrankedMemRefType::get(element, Attribute());
    else if (isa<UnrankedMemRefType>(type))
      direct = MemRefType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                               element);
    Value view = memref::ReshapeOp::create(b, direct, buffer, getBuffer(shape));
    return direct == type ? view : memref::CastOp::create(b, type, view);
  }

  Value cloneUnranked(Value buffer) {
    Value shape = shape::ShapeOfOp::create(b, viewAsTensor(buffer));
    Value count = shape::NumElementsOp::create(b, shape);
    Value flat = reshape(
        buffer, tensor::FromElementsOp::create(b, count),
        MemRefType::get(ShapedType::kDynamic, getElementTypeOrSelf(buffer)));
    return reshape(clone(flat), shape, buffer.getType());
  }

  Value clone(Value buffer) {
    if (isa<UnrankedMemRefType>(buffer.getType()))
      return cloneUnranked(buffer);
    RankedTensorType type = getTensorType(buffer);
    SmallVector<Value> sizes;
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        sizes.push_back(memref::DimOp::create(b, buffer, dim));
    Value result = allocate(type, sizes);
    copy(buffer, result);
    return result;
  }

  Value getExtent(Value shape, int64_t dim) {
    Value extent = tensor::ExtractOp::create(
        b, shape, arith::ConstantIndexOp::create(b, dim).getResult());
    return getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(),
                                           extent);
  }

  FailureOr<SmallVector<Value>> allocateResults(Operation *op) {
    SmallVector<Value> shapes, buffers;
    if (!areStatic(op->getResultTypes()) &&
        failed(reifyResultShapes(b, op, op->getOperands(), shapes)))
      return failure();
    for (OpResult result : op->getResults()) {
      auto type = cast<ShapedType>(result.getType());
      SmallVector<Value> sizes;
      for (int64_t dim : llvm::seq(type.getRank()))
        if (type.isDynamicDim(dim))
          sizes.push_back(getExtent(shapes[result.getResultNumber()], dim));
      buffers.push_back(allocate(type, sizes));
    }
    return buffers;
  }

  void convertRegion(Region &region) {
    for (Block &block : region)
      for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block)))
        convert(op);
  }

  void convert(Operation *op) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    if (isa<func::ReturnOp>(op) && isa<func::FuncOp>(op->getParentOp()))
      return convertReturn(op);
    auto call = dyn_cast<func::CallOp>(op);
    if (call && tensorFunctions.contains(call.getCalleeAttr().getAttr()))
      return;
    if (isa<func::CallOp, shape::AssumingOp, shape::AssumingYieldOp>(op) ||
        (isa<BranchOpInterface>(op) && isa<func::FuncOp>(op->getParentOp())))
      return convertInPlace(op);
    if (isEntered(op) && isa<mhlo::MhloDialect>(op->getDialect()))
      return convertControlFlow(op);
    bool hasEquivalent = hasBufferForm(op);
    if (!(hasEquivalent && lmhloOnly) && convertToView(op))
      return;
    if (hasEquivalent)
      return convertToEquivalent(op);
    if (isa_and_present<mhlo::MhloDialect>(op->getDialect()) &&
        hasScalarForm(op) && fitInBuffers(op->getOperandTypes()) &&
        fitInBuffers(op->getResultTypes()))
      return convert(wrapInMap(b, op));
    if (isEntered(op))
      for (Region &region : op->getRegions())
        convertRegion(region);
  }

  /// For the ops that pass buffers along just as they did tensors.
  void convertInPlace(Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(getBuffer(operand.get()));
    retype(op->getResults(), op->getBlock(), ++op->getIterator());
    for (Region &region : op->getRegions())
      convertRegion(region);
  }

  /// The caller owns each result, so none may be an input or another result.
  void convertReturn(Operation *op) {
    DenseSet<Value> returned;
    for (OpOperand &operand : op->getOpOperands()) {
      if (!fitsInBuffer(operand.get().getType()))
        continue;
      Value buffer = getBuffer(operand.get());
      bool isOwn = buffer.getDefiningOp<memref::AllocOp>() &&
                   returned.insert(buffer).second;
      operand.set(isOwn ? buffer : clone(buffer));
    }
  }

  /// Dynamic reshapes and broadcasts, as memref ops.
  bool convertToView(Operation *op) {
    if (!isa<mhlo::DynamicReshapeOp, mhlo::DynamicBroadcastInDimOp>(op) ||
        !llvm::all_of(op->getOperandTypes(), fitsInBuffer) ||
        !fitsInBuffer(op->getResult(0).getType()) ||
        !getElementTypeOrSelf(op->getOperand(1)).isSignlessIntOrIndex())
      return false;
    Type result = getBufferType(op->getResult(0).getType());
    auto broadcast = dyn_cast<mhlo::DynamicBroadcastInDimOp>(op);
    if (broadcast && !hasBufferForm(op))
      return false;
    Value source = getBuffer(op->getOperand(0));
    if (!broadcast) {
      replace(op, reshape(source, op->getOperand(1), result));
      return true;
    }

    auto type = cast<MemRefType>(result);
    SmallVector<OpFoldResult> sizes;
    for (auto [dim, size] : llvm::enumerate(type.getShape()))
      sizes.push_back(ShapedType::isStatic(size)
                          ? OpFoldResult(b.getIndexAttr(size))
                          : getExtent(op->getOperand(1), dim));
    // A dimension that is new, or of size 1, repeats by a stride of 0.
    Value zero = arith::ConstantIndexOp::create(b, 0);
    Value one = arith::ConstantIndexOp::create(b, 1), stride = one;
    SmallVector<OpFoldResult> strides(type.getRank(), zero);
    SmallVector<int64_t> dims = getInts(broadcast.getBroadcastDimensions());
    for (int64_t dim : llvm::reverse(llvm::seq<int64_t>(dims.size()))) {
      Value size = b.createOrFold<memref::DimOp>(source, dim);
      Value isOne =
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, size, one);
      strides[dims[dim]] =
          arith::SelectOp::create(b, isOne, zero, stride).getResult();
      stride = b.createOrFold<arith::MulIOp>(stride, size);
    }
    auto layout = StridedLayoutAttr::get(
        b.getContext(), 0,
        SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic));
    replace(op, clone(memref::ReinterpretCastOp::create(
                    b, MemRefType::Builder(type).setLayout(layout), source,
                    b.getIndexAttr(0), sizes, strides)));
    return true;
  }

  void convertToEquivalent(Operation *op) {
    FailureOr<SmallVector<Value>> outputs = allocateResults(op);
    if (failed(outputs))
      return;
    OperationState state = getEquivalentState(op, *findBufferEquivalent(op));
    for (Value operand : op->getOperands())
      state.addOperands(getBuffer(operand));
    state.addOperands(*outputs);
    addBufferOnlyAttributes(op, state);
    Operation *equivalent = b.create(state);
    for (auto [from, to] :
         llvm::zip(op->getRegions(), equivalent->getRegions())) {
      to.takeBody(from);
      if (isa<mhlo::ReduceOp, mhlo::ReduceWindowOp, mhlo::SelectAndScatterOp>(
              op))
        convertScalarCode(to.front());
    }
    b.setInsertionPoint(op);
    replace(op, *outputs);
  }

  void addBufferOnlyAttributes(Operation *op, OperationState &state) {
    auto rankOf = [](Value x) {
      return cast<ShapedType>(x.getType()).getRank();
    };
    if (auto dot = dyn_cast<mhlo::DotOp>(op))
      state.addAttribute("dot_dimension_numbers",
                         mhlo::DotDimensionNumbersAttr::get(
                             b.getContext(), {}, {}, {rankOf(dot.getLhs()) - 1},
                             ArrayRef<int64_t>(int64_t(0))));
    if (isa<mhlo::TriangularSolveOp>(op)) {
      auto rowMajor =
          llvm::to_vector(llvm::reverse(llvm::seq(rankOf(op->getResult(0)))));
      for (StringRef name : {"layout_a", "layout_b", "layout_output"})
        state.addAttribute(name, b.getIndexTensorAttr(rowMajor));
    }
    if (isa<mhlo::CustomCallOp>(op)) {
      state.addAttribute(
          "operandSegmentSizes",
          b.getDenseI32ArrayAttr(
              {int32_t(op->getNumOperands()), int32_t(op->getNumResults())}));
      state.addRegion();
    }
  }

  /// Makes a reducer take buffers, with one more for each result, if all of it
  /// can. An lmhlo op also accepts a reducer on tensors.
  void convertScalarCode(Block &body) {
    Operation *terminator = body.getTerminator();
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(*body.getParent(), captured);
    if (!fitInBuffers(body.getArgumentTypes()) ||
        !llvm::all_of(
            captured,
            [&](Value x) { return views.contains(x.getDefiningOp()); }) ||
        !llvm::all_of(body.without_terminator(), [](Operation &op) {
          return hasBufferForm(&op) && areStatic(op.getResultTypes()) &&
                 !isa<mhlo::DynamicReshapeOp, mhlo::DynamicBroadcastInDimOp>(
                     op);
        }))
      return;
    retype(body.getArguments(), &body, body.begin());
    convertRegion(*body.getParent());
    SmallVector<Value> outputs;
    for (Type type : terminator->getOperandTypes())
      outputs.push_back(body.addArgument(getBufferType(type), b.getLoc()));
    finishRegion(body, outputs);
  }

  /// Replaces the mhlo.return of `body` by copies to `outputs`.
  void finishRegion(Block &body, ValueRange outputs) {
    Operation *terminator = body.getTerminator();
    b.setInsertionPoint(terminator);
    SmallVector<Value> sources;
    for (auto [tensor, output] :
         llvm::zip(terminator->getOperands(), outputs)) {
      Value source = getBuffer(tensor);
      // A loop may pass one carried value on as another.
      bool mayBeOverwritten = isa<lmhlo::WhileOp>(body.getParentOp()) &&
                              source != output &&
                              (!source.getDefiningOp<memref::AllocOp>() ||
                               llvm::is_contained(outputs, source));
      sources.push_back(mayBeOverwritten ? clone(source) : source);
    }
    for (auto [source, output] : llvm::zip(sources, outputs))
      if (source != output)
        copy(source, output);
    lmhlo::TerminatorOp::create(b);
    terminator->erase();
  }

  /// Moves a region to an lmhlo op, where it takes no arguments.
  void moveRegion(Region &from, Region &to, ValueRange inputs,
                  ValueRange outputs) {
    to.takeBody(from);
    Block &body = to.front();
    b.setInsertionPointToStart(&body);
    for (auto [argument, buffer] : llvm::zip(body.getArguments(), inputs))
      argument.replaceAllUsesWith(viewAsTensor(buffer));
    body.eraseArguments(0, body.getNumArguments());
    convertRegion(to);
    finishRegion(body, outputs);
  }

  void convertControlFlow(Operation *op) {
    SmallVector<Value> inputs = llvm::map_to_vector(
        op->getOperands(), [&](Value tensor) { return getBuffer(tensor); });
    SmallVector<Value> outputs = *allocateResults(op);
    auto create = [&](StringRef name, ValueRange operands) {
      OperationState state(op->getLoc(), name, operands, {});
      for (unsigned i = 0; i < op->getNumRegions(); ++i)
        state.addRegion();
      return b.create(state)->getRegions();
    };

    if (isa<mhlo::WhileOp>(op)) {
      for (auto [input, state] : llvm::zip_equal(inputs, outputs))
        copy(input, state);
      Value flag = allocate(RankedTensorType::get({}, b.getI1Type()));
      auto regions = create(lmhlo::WhileOp::getOperationName(), flag);
      moveRegion(op->getRegion(0), regions[0], outputs, flag);
      moveRegion(op->getRegion(1), regions[1], outputs, outputs);
    } else if (isa<mhlo::FusionOp>(op)) {
      moveRegion(op->getRegion(0),
                 create(lmhlo::FusionOp::getOperationName(), {})[0], inputs,
                 outputs);
    } else {
      for (auto [i, branch] :
           llvm::enumerate(create(lmhlo::CaseOp::getOperationName(), inputs)))
        moveRegion(op->getRegion(i), branch, {}, outputs);
    }
    b.setInsertionPoint(op);
    replace(op, outputs);
  }

  ImplicitLocOpBuilder b;
  bool lmhloOnly;
  SetVector<StringAttr> tensorFunctions;
  /// The to_tensor ops made here.
  DenseSet<Operation *> views;
};

struct HloToLhlo final : hlo::impl::HloToLhloPassBase<HloToLhlo> {
  using Base::Base;

  void runOnOperation() override {
    Bufferizer bufferizer(getOperation(), convertToLmhloOnly);
    for (auto function : getOperation().getOps<func::FuncOp>())
      bufferizer.convertFunction(function);
  }
};
} // namespace
