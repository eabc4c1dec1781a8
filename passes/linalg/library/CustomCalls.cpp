// Sends each custom call to its lowering, and holds those that need only mhlo.

#include "passes/linalg/library/CustomCalls.h"

#include "dialects/check/CheckOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "passes/linalg/library/ForeignCalls.h"
#include "passes/linalg/library/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LOWERCUSTOMCALLSPASS
#include "passes/linalg/library/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

/// Hints on placement, liveness and sizes, which change no value on one device.
static constexpr StringLiteral kAnnotations[] = {"annotate_device_placement",
                                                 "dce_sink",
                                                 "LayoutConstraint",
                                                 "MoveToDevice",
                                                 "MoveToHost",
                                                 "SetBound",
                                                 "Sharding",
                                                 "SPMDFullToShardShape",
                                                 "SPMDShardToFullShape",
                                                 "tt.mark_argument",
                                                 "xla.sdy.FuncResultSharding",
                                                 "xla.sdy.GlobalToLocalShape",
                                                 "xla.sdy.LocalToGlobalShape",
                                                 "xla.sdy.PropagationBarrier",
                                                 "xla.sdy.ShardingGroup"};

/// These share the code of their static equivalents in hlo-legalize-to-linalg.
static constexpr StringLiteral kLoweredWithLinalg[] = {
    "stablehlo.dynamic_reduce_window", "stablehlo.dynamic_rng_bit_generator",
    "stablehlo.dynamic_top_k"};

InFlightDiagnostic hlo::emitTargetError(mhlo::CustomCallOp call) {
  return call.emitError() << "custom call '" << call.getCallTargetName()
                          << "' ";
}

DictionaryAttr hlo::getConfig(mhlo::CustomCallOp call) {
  if (auto config = call->getAttrOfType<DictionaryAttr>("mhlo.backend_config"))
    return config;
  auto config =
      dyn_cast_if_present<DictionaryAttr>(call.getBackendConfigAttr());
  return config ? config : DictionaryAttr::get(call.getContext());
}

static bool isShapeOf(Type shape, int64_t rank) {
  auto type = dyn_cast<RankedTensorType>(shape);
  return type && type.getShape() == ArrayRef(rank) &&
         type.getElementType().isIntOrIndex();
}

FailureOr<CallShapes> hlo::getCallShapes(ImplicitLocOpBuilder &b,
                                         mhlo::CustomCallOp call) {
  for (Type type : llvm::concat<Type>(llvm::to_vector(call.getOperandTypes()),
                                      llvm::to_vector(call.getResultTypes())))
    if (!isa<RankedTensorType, mhlo::TokenType>(type))
      return emitTargetError(call)
             << "takes and gives ranked tensors and tokens, not " << type;

  SmallVector<uint64_t> shapeOperands;
  if (auto indices = call->getAttrOfType<DenseIntElementsAttr>(
          "indices_of_shape_operands"))
    for (const APInt &index : indices)
      shapeOperands.push_back(index.getLimitedValue());

  CallShapes shapes;
  for (OpOperand &operand : call->getOpOperands())
    if (isa<TensorType>(operand.get().getType()) &&
        !llvm::is_contained(shapeOperands, operand.getOperandNumber()))
      shapes.inputs.push_back(&operand);

  for (auto [i, result] : llvm::enumerate(call.getResultTypes())) {
    SmallVector<OpFoldResult> &sizes = shapes.resultSizes.emplace_back();
    auto type = dyn_cast<RankedTensorType>(result);
    if (!type)
      continue;
    sizes = getAsIndexOpFoldResult(b.getContext(), type.getShape());
    if (type.hasStaticShape())
      continue;
    if (i >= shapeOperands.size() ||
        shapeOperands[i] >= call.getNumOperands() ||
        !isShapeOf(call.getOperand(shapeOperands[i]).getType(), type.getRank()))
      return emitTargetError(call)
             << "needs indices_of_shape_operands to name the shape of result "
             << i << ", " << type;
    Value shape = makeSignless(b, call.getOperand(shapeOperands[i]));
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      if (type.isDynamicDim(dim))
        sizes[dim] = getValueOrCreateCastToIndexLike(
            b, b.getLoc(), b.getIndexType(),
            tensor::ExtractOp::create(
                b, shape, arith::ConstantIndexOp::create(b, dim).getResult()));
  }
  return shapes;
}

Value hlo::createShape(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> sizes) {
  return tensor::FromElementsOp::create(
      b, RankedTensorType::get(sizes.size(), b.getIndexType()),
      getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes));
}

Value hlo::createBroadcast(ImplicitLocOpBuilder &b, Value tensor,
                           ArrayRef<OpFoldResult> sizes,
                           ArrayRef<int64_t> dims) {
  auto type = RankedTensorType::get(decomposeMixedValues(sizes).first,
                                    getElementTypeOrSelf(tensor));
  if (type.hasStaticShape())
    return mhlo::BroadcastInDimOp::create(b, type, tensor,
                                          b.getI64TensorAttr(dims));
  return mhlo::DynamicBroadcastInDimOp::create(
      b, type, tensor, createShape(b, sizes), b.getI64TensorAttr(dims));
}

std::optional<char> hlo::getPrecisionLetter(Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  Type real = complex ? complex.getElementType() : element;
  if (real.isF32())
    return complex ? 'c' : 's';
  if (real.isF64())
    return complex ? 'z' : 'd';
  return std::nullopt;
}

/// Whether `a` and `b` could be the types of the same values.
static bool areCastCompatible(TypeRange a, TypeRange b) {
  return a.size() == b.size() && llvm::all_of_zip(a, b, [](Type x, Type y) {
           return x == y || tensor::CastOp::areCastCompatible(x, y);
         });
}

static LogicalResult dropAnnotation(ImplicitLocOpBuilder &b,
                                    mhlo::CustomCallOp call) {
  ValueRange values = call.getNumResults() ? call.getInputs() : ValueRange();
  if (!areCastCompatible(values.getTypes(), call.getResultTypes()))
    return emitTargetError(call)
           << "changes types, as it would only across several devices";
  replaceWithCasts(b, call, values);
  return success();
}

/// An mhlo op that was wrapped because StableHLO lacks it.
static LogicalResult unwrapOp(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                              RegisteredOperationName name) {
  OperationState state(call.getLoc(), name);
  state.addOperands(call.getInputs());
  state.addTypes(call.getResultTypes());
  if (auto attributes = call->getAttrOfType<DictionaryAttr>("mhlo.attributes"))
    state.addAttributes(attributes.getValue());
  Operation *op = b.create(state);
  replaceWithCasts(b, call, op->getResults());
  return verify(op);
}

/// Memory whose contents the program does not rely on.
static LogicalResult lowerAllocation(ImplicitLocOpBuilder &b,
                                     mhlo::CustomCallOp call) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  if (call.getNumResults() != 1 || !isa<TensorType>(call.getType(0)))
    return emitTargetError(call) << "must give one tensor";
  // Zeros, so that every run gives the same bits.
  Value zero = mhlo::ConstantOp::create(
      b, b.getZeroAttr(RankedTensorType::get({}, b.getI1Type())));
  zero = convertElements(b, zero, getElementTypeOrSelf(call.getType(0)));
  replaceWithCasts(b, call,
                   createBroadcast(b, zero, shapes->resultSizes[0], {}));
  return success();
}

/// The start of `tensor`, in the given sizes.
static Value takePrefix(ImplicitLocOpBuilder &b, Value tensor,
                        ArrayRef<OpFoldResult> sizes) {
  auto [shape, dynamicSizes] = decomposeMixedValues(sizes);
  auto type = cast<ShapedType>(tensor.getType()).clone(shape);
  auto repeat = [&](int64_t number) {
    return b.getI64TensorAttr(SmallVector<int64_t>(sizes.size(), number));
  };
  if (dynamicSizes.empty())
    return mhlo::SliceOp::create(b, type, tensor, repeat(0),
                                 b.getI64TensorAttr(shape), repeat(1));
  SmallVector<Value> limits;
  for (Value size : getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes))
    limits.push_back(arith::IndexCastOp::create(b, b.getI64Type(), size));
  return mhlo::RealDynamicSliceOp::create(
      b, type, tensor, mhlo::ConstantOp::create(b, repeat(0)),
      tensor::FromElementsOp::create(b, limits),
      mhlo::ConstantOp::create(b, repeat(1)));
}

/// The exact answer: the start of a stable sort.
static LogicalResult lowerApproxTopK(ImplicitLocOpBuilder &b,
                                     mhlo::CustomCallOp call,
                                     SymbolTable &symbols) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  auto dim = getConfig(call).getAs<IntegerAttr>("reduction_dim");
  ArrayAttr called = call.getCalledComputations();
  func::FuncOp comparator;
  if (called && called.size() == 1)
    comparator = symbols.lookup<func::FuncOp>(
        cast<FlatSymbolRefAttr>(called[0]).getAttr());
  if (!dim || !comparator || !comparator.getBody().hasOneBlock() ||
      call.getNumOperands() < call.getNumResults() ||
      !llvm::all_of(call.getResultTypes(), llvm::IsaPred<TensorType>))
    return emitTargetError(call) << "needs a reduction_dim, a comparator "
                                    "function and an operand for each result";

  ValueRange inputs = call.getInputs().take_front(call.getNumResults());
  auto sort = mhlo::SortOp::create(b, inputs.getTypes(), inputs,
                                   dim.getValue().getSExtValue(),
                                   /*is_stable=*/true);
  IRMapping mapping;
  comparator.getBody().cloneInto(&sort.getComparator(), mapping);
  Operation *terminator = sort.getComparator().front().getTerminator();
  OpBuilder inside(terminator);
  mhlo::ReturnOp::create(inside, call.getLoc(), terminator->getOperands());
  terminator->erase();
  if (failed(verify(sort)))
    return failure();

  SmallVector<Value> results;
  for (auto [sorted, sizes] : llvm::zip(sort.getResults(), shapes->resultSizes))
    results.push_back(takePrefix(b, sorted, sizes));
  if (!areCastCompatible(ValueRange(results).getTypes(), call.getResultTypes()))
    return emitTargetError(call) << "must keep its operands' element types";
  replaceWithCasts(b, call, results);
  return success();
}

using CallLowering = std::function<LogicalResult(
    ImplicitLocOpBuilder &, mhlo::CustomCallOp, SymbolTable &)>;

/// Null for a target that is not known.
static CallLowering findCallLowering(StringRef target, MLIRContext *context) {
  auto withoutSymbols = [](auto lower) {
    return [=](auto &b, auto call, auto &) { return lower(b, call); };
  };
  if (llvm::is_contained(kLoweredWithLinalg, target))
    return [](auto &, auto, auto &) { return success(); };
  if (llvm::is_contained(kAnnotations, target))
    return withoutSymbols(dropAnnotation);
  if (target == "AllocateBuffer")
    return withoutSymbols(lowerAllocation);
  if (target == "ApproxTopK" || target == "stablehlo.dynamic_approx_top_k")
    return lowerApproxTopK;
  if (target == "shape_assertion")
    return lowerShapeAssertion;
  if (isCheckTarget(target))
    return lowerCheck;
  if (isLapackTarget(target))
    return lowerLapackCall;
  if (target == "cpu_lgamma_ffi" || target == "cpu_digamma_ffi")
    return withoutSymbols(lowerGammaFunction);
  if (target == "tridiagonal_solve_perturbed_ffi")
    return lowerPerturbedTridiagonalSolve;
  if (target == "cpu_csr_sparse_dense_ffi")
    return lowerCsrProduct;
  if (isXlaLinearAlgebraTarget(target))
    return lowerXlaLinearAlgebra;
  if (!target.starts_with("mhlo.") ||
      target == mhlo::CustomCallOp::getOperationName())
    return nullptr;
  if (auto wrapped = RegisteredOperationName::lookup(target, context))
    return
        [=](auto &b, auto call, auto &) { return unwrapOp(b, call, *wrapped); };
  return nullptr;
}

bool hlo::isKnownCustomCallTarget(StringRef target, MLIRContext *context) {
  return findCallLowering(target, context) != nullptr;
}

namespace {
struct LowerCustomCalls final
    : hlo::impl::LowerCustomCallsPassBase<LowerCustomCalls> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection tables;
    getOperation().walk([&](Operation *op) {
      auto call = dyn_cast<mhlo::CustomCallOp>(op);
      if (!call && !isa_and_present<check::CheckDialect>(op->getDialect()))
        return;
      ImplicitLocOpBuilder b(op->getLoc(), op);
      SymbolTable &symbols =
          tables.getSymbolTable(op->getParentOfType<ModuleOp>());
      if (failed(call ? lower(b, call, symbols) : lowerCheck(b, op, symbols)))
        signalPassFailure();
    });
  }

  LogicalResult lower(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                      SymbolTable &symbols) {
    StringRef target = call.getCallTargetName();
    for (StringRef binding : bindings) {
      auto [bound, function] = binding.rsplit(':');
      if (bound == target)
        return lowerBoundCall(b, call, function.empty() ? target : function,
                              symbols);
    }
    if (CallLowering lowering = findCallLowering(target, &getContext()))
      return lowering(b, call, symbols);
    if (isForeignCall(call))
      return lowerForeignCall(b, call, symbols);
    return emitTargetError(call)
           << "is not a known target; to call a C function, give the pipeline "
              "the option custom-calls="
           << target << ":FUNCTION";
  }
};
} // namespace
