#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/target/math/Approximation.h"
#include "passes/target/math/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "passes/target/math/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::approx;

namespace {
using Expansion = Expr (*)(ArrayRef<Expr> operands, MathTarget target);

template <typename OpT, auto Build>
std::pair<TypeID, Expansion> entry() {
  return {TypeID::get<OpT>(), [](ArrayRef<Expr> operands, MathTarget target) {
            if constexpr (OpT::template hasTrait<OpTrait::OneOperand>())
              return Build(operands[0], target);
            else
              return Build(operands[0], operands[1], target);
          }};
}
} // namespace

/// The element type of a scalar or vector of floats up to f64, or null.
static FloatType getSupportedElement(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    type = vector.getElementType();
  auto element = dyn_cast<FloatType>(type);
  return element && element.getWidth() <= 64 && !element.isTF32() ? element
                                                                  : nullptr;
}

static Expansion findExpansion(Operation *op) {
  static const std::pair<TypeID, Expansion> entries[] = {
      entry<arith::RemFOp, buildRemainder>(),
      entry<math::AcoshOp, buildAcosh>(),
      entry<math::AcosOp, buildAcos>(),
      entry<math::AsinhOp, buildAsinh>(),
      entry<math::AsinOp, buildAsin>(),
      entry<math::Atan2Op, buildAtan2>(),
      entry<math::AtanhOp, buildAtanh>(),
      entry<math::AtanOp, buildAtan>(),
      entry<math::CbrtOp, buildCbrt>(),
      entry<math::CoshOp, buildCosh>(),
      entry<math::CosOp, buildCos>(),
      entry<math::ErfcOp, buildErfc>(),
      entry<math::ErfOp, buildErf>(),
      entry<math::Exp2Op, buildExp2>(),
      entry<math::ExpM1Op, buildExpm1>(),
      entry<math::ExpOp, buildExp>(),
      entry<math::Log10Op, buildLog10>(),
      entry<math::Log1pOp, buildLog1p>(),
      entry<math::Log2Op, buildLog2>(),
      entry<math::LogOp, buildLog>(),
      entry<math::PowFOp, buildPow>(),
      entry<math::RoundOp, buildRound>(),
      entry<math::RsqrtOp, buildRsqrt>(),
      entry<math::SinhOp, buildSinh>(),
      entry<math::SinOp, buildSin>(),
      entry<math::TanhOp, buildTanh>(),
      entry<math::TanOp, buildTan>()};
  static const DenseMap<TypeID, Expansion> expansions(llvm::from_range,
                                                      entries);
  Expansion expansion = expansions.lookup(op->getName().getTypeID());
  if (!expansion || !getSupportedElement(op->getResult(0).getType()))
    return nullptr;
  // Expansions work on one dimension, which several scalable ones do not make.
  auto vector = dyn_cast<VectorType>(op->getResult(0).getType());
  return vector && vector.isScalable() && vector.getRank() > 1 ? nullptr
                                                               : expansion;
}

bool hlo::hasMathExpansion(Operation *op) { return findExpansion(op); }

LogicalResult hlo::expandMathOp(RewriterBase &rewriter, Operation *op,
                                MathTarget target) {
  Expansion expansion = findExpansion(op);
  if (!expansion)
    return failure();

  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  Type type = op->getResult(0).getType();
  FloatType element = getSupportedElement(type);
  auto vector = dyn_cast<VectorType>(type);
  bool flattens = vector && vector.getRank() != 1;
  bool widens = element.getWidth() < 32;

  SmallVector<Expr> operands;
  for (Value value : op->getOperands()) {
    Expr x(rewriter, op->getLoc(), value);
    if (flattens)
      x = x.emit<vector::ShapeCastOp>(
          VectorType::get(vector.getNumElements(), element), x);
    operands.push_back(widens ? buildExtend(x, rewriter.getF32Type()) : x);
  }
  Expr result = expansion(operands, target);
  if (widens)
    result = buildTruncate(result, element);
  if (flattens)
    result = result.emit<vector::ShapeCastOp>(vector, result);
  rewriter.replaceOp(op, result.getValue());
  return success();
}

/// The canonicalizer makes these of a conversion to f32 and a truncation.
static LogicalResult expandFromInteger(RewriterBase &rewriter, Operation *op) {
  FloatType to = getSupportedElement(op->getResult(0).getType());
  if (!to || to.getWidth() >= 16)
    return failure();
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  Value wide = rewriter.clone(*op)->getResult(0);
  auto vector = dyn_cast<VectorType>(wide.getType());
  Type f32 = rewriter.getF32Type();
  wide.setType(vector ? vector.clone(f32) : f32);
  rewriter.replaceOp(
      op, buildTruncate(Expr(rewriter, op->getLoc(), wide), to).getValue());
  return success();
}

LogicalResult hlo::expandNarrowFloatOp(RewriterBase &rewriter, Operation *op) {
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return expandFromInteger(rewriter, op);
  if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
    return failure();
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  if (truncation && truncation.getRoundingmode().value_or(
                        arith::RoundingMode::to_nearest_even) !=
                        arith::RoundingMode::to_nearest_even)
    return failure();
  FloatType from = getSupportedElement(op->getOperand(0).getType());
  FloatType to = getSupportedElement(op->getResult(0).getType());
  if (!from || !to)
    return failure();
  // Few machines go from f64 to f16 in one step, and two steps round twice.
  auto isNative = llvm::IsaPred<Float16Type, Float32Type, Float64Type>;
  if (isNative(from) && isNative(to) && !(from.isF64() && to.isF16()))
    return failure();

  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  Expr x(rewriter, op->getLoc(), op->getOperand(0));
  rewriter.replaceOp(
      op, (truncation ? buildTruncate(x, to) : buildExtend(x, to)).getValue());
  return success();
}

namespace {
struct ExpandFunction final : RewritePattern {
  ExpandFunction(MLIRContext *context, MathTarget target,
                 PatternBenefit benefit)
      : RewritePattern(MatchAnyOpTypeTag(), benefit, context), target(target) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return expandMathOp(rewriter, op, target);
  }

  MathTarget target;
};

template <typename OpT>
struct ExpandConversion final : OpRewritePattern<OpT> {
  using OpRewritePattern<OpT>::OpRewritePattern;

  LogicalResult matchAndRewrite(OpT op,
                                PatternRewriter &rewriter) const override {
    return expandNarrowFloatOp(rewriter, op);
  }
};

struct ExpandMath final : hlo::impl::ExpandMathPassBase<ExpandMath> {
  using Base::Base;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    bool changed = false;
    getOperation()->walk([&](Operation *op) {
      changed |=
          (functions && succeeded(expandMathOp(rewriter, op, {avx512}))) ||
          (narrowFloats && succeeded(expandNarrowFloatOp(rewriter, op)));
    });
    if (!changed)
      markAllAnalysesPreserved();
  }
};
} // namespace

void hlo::populateMathExpansionPatterns(RewritePatternSet &patterns,
                                        MathTarget target,
                                        PatternBenefit benefit) {
  patterns.add<ExpandFunction>(patterns.getContext(), target, benefit);
}

void hlo::populateNarrowFloatPatterns(RewritePatternSet &patterns,
                                      PatternBenefit benefit) {
  patterns
      .add<ExpandConversion<arith::ExtFOp>, ExpandConversion<arith::TruncFOp>,
           ExpandConversion<arith::SIToFPOp>,
           ExpandConversion<arith::UIToFPOp>>(patterns.getContext(), benefit);
}
