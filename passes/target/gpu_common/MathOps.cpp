#include "passes/target/gpu_common/MathOps.h"

#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/target/math/Expr.h"
#include "passes/target/math/Passes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::device;

namespace {
/// What becomes of the op's LLVM intrinsic in a GPU back end.
enum class Intrinsic { Exact, AccurateF32, ApproximateF32, Missing };

/// Where AMD's library loses the sign of a zero, or passes our bound in ULP.
enum class Flaw { None, InF64, InAll };

struct MathFunction {
  StringLiteral op, cName;
  Intrinsic intrinsic = Intrinsic::Missing;
  Flaw flaw = Flaw::None;
};
} // namespace

static constexpr MathFunction kFunctions[] = {
    {"arith.remf", "fmod"},
    {"math.absf", "fabs", Intrinsic::Exact},
    {"math.acos", "acos"},
    {"math.acosh", "acosh"},
    {"math.asin", "asin"},
    {"math.asinh", "asinh"},
    {"math.atan", "atan"},
    {"math.atan2", "atan2"},
    {"math.atanh", "atanh"},
    {"math.cbrt", "cbrt"},
    {"math.ceil", "ceil", Intrinsic::Exact},
    {"math.copysign", "copysign", Intrinsic::Exact},
    {"math.cos", "cos", Intrinsic::ApproximateF32, Flaw::InF64},
    {"math.cosh", "cosh"},
    {"math.erf", "erf", Intrinsic::Missing, Flaw::InAll},
    {"math.erfc", "erfc"},
    {"math.exp", "exp", Intrinsic::AccurateF32},
    {"math.exp2", "exp2", Intrinsic::AccurateF32},
    {"math.expm1", "expm1", Intrinsic::ApproximateF32, Flaw::InAll},
    {"math.floor", "floor", Intrinsic::Exact},
    {"math.fma", "fma", Intrinsic::Exact},
    {"math.log", "log", Intrinsic::AccurateF32},
    {"math.log10", "log10", Intrinsic::AccurateF32},
    {"math.log1p", "log1p", Intrinsic::ApproximateF32, Flaw::InAll},
    {"math.log2", "log2", Intrinsic::AccurateF32},
    {"math.powf", "pow", Intrinsic::ApproximateF32},
    {"math.round", "round", Intrinsic::Exact},
    {"math.roundeven", "rint", Intrinsic::Exact},
    {"math.rsqrt", "rsqrt", Intrinsic::Exact},
    {"math.sin", "sin", Intrinsic::ApproximateF32, Flaw::InF64},
    {"math.sinh", "sinh"},
    {"math.sqrt", "sqrt", Intrinsic::Exact},
    {"math.tan", "tan", Intrinsic::Missing, Flaw::InF64},
    {"math.tanh", "tanh"},
    {"math.trunc", "trunc", Intrinsic::Exact},
};

static const MathFunction *findFunction(StringRef name) {
  const auto *it = llvm::find_if(
      kFunctions, [&](const MathFunction &entry) { return entry.op == name; });
  return it == std::end(kFunctions) ? nullptr : it;
}

bool device::isChoosableMathOp(StringRef name) { return findFunction(name); }

static const MathFunction *findFunction(Operation *op) {
  if (!isa<arith::RemFOp>(op) &&
      !isa_and_present<math::MathDialect>(op->getDialect()))
    return nullptr;
  return findFunction(op->getName().getStringRef());
}

static Type getElementType(Operation *op) {
  return getElementTypeOrSelf(op->getResult(0));
}

static Type withElementType(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

/// The user's choice for `op`, or else the fastest accurate way.
static MathChoice choose(Operation *op, const MathFunction &function,
                         const Policy &policy, const MathLibrary &library) {
  MathChoice choice = policy.getMathChoice(op->getName());
  if (choice.kind != MathChoice::Default)
    return choice;
  if (function.intrinsic == Intrinsic::Exact ||
      (function.intrinsic == Intrinsic::AccurateF32 &&
       library.hasF32Intrinsics && !getElementType(op).isF64()))
    return {MathChoice::Intrinsic, ""};
  bool isFlawed = function.flaw == Flaw::InAll ||
                  (function.flaw == Flaw::InF64 && getElementType(op).isF64());
  return {library.isDefault && !isFlawed ? MathChoice::Library
                                         : MathChoice::Inline,
          ""};
}

/// The type in which `op` calls `callee`, which is null if not declared yet.
/// Narrow floats go through f32, unless the callee takes them as they are.
static Type getCallType(Operation *op, FunctionOpInterface callee) {
  Type type = getElementType(op);
  if (type.getIntOrFloatBitWidth() >= 32 ||
      (callee && (type.isF16() || type.isBF16()) &&
       llvm::is_contained(callee.getResultTypes(), type)))
    return type;
  return Float32Type::get(op->getContext());
}

LogicalResult device::checkMathChoices(Operation *module, const Policy &policy,
                                       const MathLibrary &library) {
  if (policy.math.empty())
    return success();
  SymbolTable symbols(module);
  llvm::StringMap<Type> undeclared;
  auto checkCallee = [&](Operation *op, StringRef name) -> LogicalResult {
    Operation *symbol = symbols.lookup(name);
    auto callee = dyn_cast_or_null<FunctionOpInterface>(symbol);
    Type type = getCallType(op, callee);
    SmallVector<Type> inputs(op->getNumOperands(), type);
    if (symbol ? callee && llvm::equal(callee.getArgumentTypes(), inputs) &&
                     callee.getResultTypes() == ArrayRef(type)
               : undeclared.try_emplace(name, type).first->second == type)
      return success();
    return op->emitOpError()
           << "needs @" << name << " to be a function of type "
           << FunctionType::get(op->getContext(), inputs, type);
  };
  auto check = [&](Operation *op) -> LogicalResult {
    const MathFunction *function = findFunction(op);
    if (!function || policy.keeps(op->getName()))
      return success();
    MathChoice choice = policy.getMathChoice(op->getName());
    if (choice.kind == MathChoice::Function)
      return checkCallee(op, choice.function);
    if (choice.kind == MathChoice::Intrinsic &&
        function->intrinsic != Intrinsic::Exact &&
        (function->intrinsic == Intrinsic::Missing ||
         !library.hasF32Intrinsics || getElementType(op).isF64()))
      return op->emitOpError()
             << "on " << getElementType(op)
             << " has no intrinsic on this target; choose library or inline";
    return success();
  };
  bool ok = true;
  module->walk([&](Operation *op) { ok &= succeeded(check(op)); });
  return success(ok);
}

namespace {
/// op(x) = truncf(op(extf(x))), where op has no form on the type of x.
struct ComputeInF32 final : RewritePattern {
  ComputeInF32(MLIRContext *context, const Policy &policy,
               const MathLibrary &library)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context),
        policy(policy), library(library) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    bool isArithmetic =
        op->hasTrait<OpTrait::Elementwise>() &&
        isa<arith::ArithDialect, math::MathDialect>(op->getDialect());
    if (!(isArithmetic ||
          isa<vector::FMAOp, vector::ReductionOp, gpu::PrintfOp>(op)) ||
        isa<arith::ExtFOp, arith::TruncFOp, arith::BitcastOp, arith::SelectOp,
            arith::ScalingExtFOp, arith::ScalingTruncFOp>(op) ||
        policy.keeps(op->getName()))
      return failure();
    const MathFunction *function = findFunction(op);
    bool isInline = function && choose(op, *function, policy, library).kind ==
                                    MathChoice::Inline;
    auto isNarrow = [&](Type type) {
      auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
      return element && element.getWidth() < (isInline ? 32 : 16);
    };
    if (llvm::none_of(op->getOperandTypes(), isNarrow) &&
        llvm::none_of(op->getResultTypes(), isNarrow))
      return failure();

    Location loc = op->getLoc();
    auto widen = [&](Type type) {
      return isNarrow(type) ? withElementType(type, rewriter.getF32Type())
                            : type;
    };
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands)
      if (isNarrow(operand.getType()))
        operand = arith::ExtFOp::create(rewriter, loc, widen(operand.getType()),
                                        operand);
    SmallVector<Value> results =
        rewriter
            .create(loc, op->getName().getIdentifier(), operands,
                    llvm::map_to_vector(op->getResultTypes(), widen),
                    op->getAttrs())
            ->getResults();
    for (auto [result, type] : llvm::zip(results, op->getResultTypes()))
      if (isNarrow(type))
        result = arith::TruncFOp::create(rewriter, loc, type, result);
    rewriter.replaceOp(op, results);
    return success();
  }

  const Policy &policy;
  MathLibrary library;
};

struct ExpandInline final : RewritePattern {
  ExpandInline(const MathFunction &function, MLIRContext *context,
               const Policy &policy, const MathLibrary &library)
      : RewritePattern(function.op, /*benefit=*/1, context), function(function),
        policy(policy), library(library) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (choose(op, function, policy, library).kind != MathChoice::Inline)
      return rewriter.notifyMatchFailure(op, "is not to be inline");
    return expandMathOp(rewriter, op);
  }

  const MathFunction &function;
  const Policy &policy;
  MathLibrary library;
};

/// Calls the library's or the user's function on each element.
struct CallFunction final : RewritePattern {
  CallFunction(const MathFunction &function, MLIRContext *context,
               const Policy &policy, const MathLibrary &library)
      : RewritePattern(function.op, /*benefit=*/2, context), function(function),
        policy(policy), library(library) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    MathChoice choice = choose(op, function, policy, library);
    if (choice.kind == MathChoice::Library)
      choice.function =
          library.getFunctionName(function.cName, getElementType(op).isF64());
    if (choice.function.empty())
      return rewriter.notifyMatchFailure(op, "is not to be a call");

    Location loc = op->getLoc();
    Operation *module = op->getParentWithTrait<OpTrait::SymbolTable>();
    auto callee = dyn_cast_or_null<FunctionOpInterface>(
        SymbolTable::lookupSymbolIn(module, choice.function));
    Type type = getCallType(op, callee);
    auto signature = LLVM::LLVMFunctionType::get(
        type, SmallVector<Type>(op->getNumOperands(), type));
    if (!callee) {
      OpBuilder::InsertionGuard guard(rewriter);
      rewriter.setInsertionPointToStart(&module->getRegion(0).front());
      LLVM::LLVMFuncOp::create(rewriter, loc, choice.function, signature);
    }

    auto call = [&](SmallVector<Value> operands) {
      for (Value &operand : operands)
        operand = convertScalarToDtype(rewriter, loc, operand, type, false);
      auto callOp = LLVM::CallOp::create(rewriter, loc, signature,
                                         choice.function, operands);
      return convertScalarToDtype(rewriter, loc, callOp.getResult(),
                                  getElementType(op), false);
    };
    auto vectorType = dyn_cast<VectorType>(op->getResult(0).getType());
    if (!vectorType) {
      rewriter.replaceOp(op, call(op->getOperands()));
      return success();
    }
    Value result = op->getOperand(0);
    SmallVector<int64_t> strides = computeStrides(vectorType.getShape());
    for (int64_t i = 0; i < vectorType.getNumElements(); ++i) {
      SmallVector<int64_t> position = delinearize(i, strides);
      SmallVector<Value> scalars;
      for (Value operand : op->getOperands())
        scalars.push_back(
            vector::ExtractOp::create(rewriter, loc, operand, position));
      result = vector::InsertOp::create(rewriter, loc, call(scalars), result,
                                        position);
    }
    rewriter.replaceOp(op, result);
    return success();
  }

  const MathFunction &function;
  const Policy &policy;
  MathLibrary library;
};
} // namespace

/// base ^ exponent by squaring, with the exponent's bits read as unsigned.
template <typename MulOp>
static Value buildPower(OpBuilder &b, Location loc, Value one, Value base,
                        Value exponent) {
  Type type = exponent.getType();
  Value zero = createScalarOrSplatConstant(b, loc, type, 0);
  Value bit = createScalarOrSplatConstant(b, loc, type, 1);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, loc, value);
  };
  Type element = getElementTypeOrSelf(type);
  int64_t width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  Value begin = index(0), end = index(width), step = index(1);
  auto loop = scf::ForOp::create(
      b, loc, begin, end, step, ValueRange{one, base, exponent},
      [&](OpBuilder &b, Location loc, Value, ValueRange state) {
        Value product = state[0], square = state[1], bits = state[2];
        Value low = arith::AndIOp::create(b, loc, bits, bit);
        Value isOdd =
            arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ne, low, zero);
        Value next = MulOp::create(b, loc, product, square);
        scf::YieldOp::create(
            b, loc,
            ValueRange{arith::SelectOp::create(b, loc, isOdd, next, product),
                       MulOp::create(b, loc, square, square),
                       arith::ShRUIOp::create(b, loc, bits, bit)});
      });
  return loop.getResult(0);
}

static Value isNegative(OpBuilder &b, Location loc, Value value) {
  Value zero = createScalarOrSplatConstant(b, loc, value.getType(), 0);
  return arith::CmpIOp::create(b, loc, arith::CmpIPredicate::slt, value, zero);
}

/// A negative power is 0, except of 1 and -1, where only its parity counts.
static LogicalResult expandIPowI(math::IPowIOp op, PatternRewriter &b) {
  Location loc = op.getLoc();
  Value zero = createScalarOrSplatConstant(b, loc, op.getType(), 0);
  Value one = createScalarOrSplatConstant(b, loc, op.getType(), 1);
  Value power =
      buildPower<arith::MulIOp>(b, loc, one, op.getLhs(), op.getRhs());
  Value magnitude = math::AbsIOp::create(b, loc, op.getLhs());
  Value isNotUnit =
      arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ne, magnitude, one);
  Value vanishes =
      arith::AndIOp::create(b, loc, isNotUnit, isNegative(b, loc, op.getRhs()));
  b.replaceOpWithNewOp<arith::SelectOp>(op, vanishes, zero, power);
  return success();
}

static const llvm::fltSemantics &getSemantics(Value value) {
  return cast<FloatType>(getElementTypeOrSelf(value)).getFloatSemantics();
}

/// Works in f64, so that narrower types do not gather an error per squaring.
static LogicalResult expandFPowI(math::FPowIOp op, PatternRewriter &b) {
  Location loc = op.getLoc();
  Type wide = withElementType(op.getType(), b.getF64Type());
  Value base = op.getLhs();
  if (wide != op.getType())
    base = arith::ExtFOp::create(b, loc, wide, base);
  Value one = createScalarOrSplatConstant(b, loc, wide, APFloat(1.0));
  Value power = buildPower<arith::MulFOp>(
      b, loc, one, base, math::AbsIOp::create(b, loc, op.getRhs()));
  Value inverse = arith::DivFOp::create(b, loc, one, power);
  power = arith::SelectOp::create(b, loc, isNegative(b, loc, op.getRhs()),
                                  inverse, power);
  if (wide != op.getType())
    power = arith::TruncFOp::create(b, loc, op.getType(), power);
  b.replaceOp(op, power);
  return success();
}

static LogicalResult expandSinCos(math::SincosOp op, PatternRewriter &b) {
  Value x = op.getOperand();
  b.replaceOp(
      op, ValueRange{math::SinOp::create(b, op.getLoc(), x, op.getFastmath()),
                     math::CosOp::create(b, op.getLoc(), x, op.getFastmath())});
  return success();
}

/// Upstream's expansion has the two bounds the wrong way round.
static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &b) {
  Value capped = arith::MinimumFOp::create(b, op.getLoc(), op.getValue(),
                                           op.getMax(), op.getFastmath());
  b.replaceOpWithNewOp<arith::MaximumFOp>(op, capped, op.getMin(),
                                          op.getFastmath());
  return success();
}

/// Rounds to nearest, and steps back if that went the wrong way.
static LogicalResult expandDirectedRounding(arith::TruncFOp op,
                                            PatternRewriter &b) {
  using Mode = arith::RoundingMode;
  std::optional<Mode> mode = op.getRoundingmode();
  if (!mode || mode == Mode::to_nearest_away ||
      (mode != Mode::to_nearest_even &&
       !APFloat::semanticsHasInf(getSemantics(op))))
    return b.notifyMatchFailure(op, "has no such rounding");
  expr::Expr x(b, op.getLoc(), op.getIn());
  expr::Expr nearest = x.emit<arith::TruncFOp>(op.getType(), op.getIn());
  if (mode == Mode::to_nearest_even) {
    b.replaceOp(op, nearest.getValue());
    return success();
  }
  expr::Expr back = x.emit<arith::ExtFOp>(x.getType(), nearest.getValue());
  expr::Expr magnitude = abs(x), bits = toBits(nearest);
  expr::Expr isTooLarge = abs(back) > magnitude;
  expr::Expr isWrong = mode == Mode::downward ? back > x
                       : mode == Mode::upward ? back < x
                                              : isTooLarge;
  expr::Expr step = select(isTooLarge, bits.constant(-1), 1);
  bits = select(isWrong, bits + step, bits);
  b.replaceOp(op, bitcast(bits, nearest.getElementType()).getValue());
  return success();
}

static Value compareMagnitude(OpBuilder &b, Value x,
                              arith::CmpFPredicate predicate, APFloat bound) {
  Location loc = x.getLoc();
  Value limit = createScalarOrSplatConstant(b, loc, x.getType(), bound);
  return arith::CmpFOp::create(b, loc, predicate,
                               math::AbsFOp::create(b, loc, x), limit);
}

static LogicalResult expandIsInf(math::IsInfOp op, PatternRewriter &b) {
  Value x = op.getOperand();
  b.replaceOp(op, compareMagnitude(b, x, arith::CmpFPredicate::OGT,
                                   APFloat::getLargest(getSemantics(x))));
  return success();
}

static LogicalResult expandIsNormal(math::IsNormalOp op, PatternRewriter &b) {
  Value x = op.getOperand();
  Value above =
      compareMagnitude(b, x, arith::CmpFPredicate::OGE,
                       APFloat::getSmallestNormalized(getSemantics(x)));
  Value below = compareMagnitude(b, x, arith::CmpFPredicate::OLE,
                                 APFloat::getLargest(getSemantics(x)));
  b.replaceOpWithNewOp<arith::AndIOp>(op, above, below);
  return success();
}

void device::populateMathRewrites(RewritePatternSet &patterns,
                                  const Policy &policy,
                                  const MathLibrary &library) {
  MLIRContext *context = patterns.getContext();
  patterns.add<ComputeInF32>(context, policy, library);
  patterns.add(expandIPowI).add(expandFPowI).add(expandSinCos).add(expandClamp);
  patterns.add(expandDirectedRounding, /*benefit=*/3);
  // These two need the range of a narrow type, so they go before ComputeInF32.
  patterns.add(expandIsInf, /*benefit=*/3).add(expandIsNormal, /*benefit=*/3);
  populateNarrowFloatPatterns(patterns);
  for (const MathFunction &function : kFunctions)
    patterns.add<ExpandInline>(function, context, policy, library);
}

void device::populateMathConversions(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns,
                                     const Policy &policy,
                                     const MathLibrary &library) {
  for (const MathFunction &function : kFunctions)
    patterns.add<CallFunction>(function, patterns.getContext(), policy,
                               library);
  populateMathToLLVMConversionPatterns(converter, patterns);
}
