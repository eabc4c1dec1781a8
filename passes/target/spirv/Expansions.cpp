#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "passes/target/math/Passes.h"
#include "passes/target/spirv/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// Each function gives the replacement of one op, or null to keep it.
struct Expander {
  using Add = arith::AddFOp;
  using Sub = arith::SubFOp;

  explicit Expander(Operation *op) : b(op->getLoc(), op) {}

  template <typename Op, typename... Args>
  Value make(Args... args) {
    return Op::create(b, args...);
  }
  Value integer(Type type, int64_t value) {
    return make<arith::ConstantOp>(b.getIntegerAttr(type, value));
  }
  Value real(Type type, double value) {
    return make<arith::ConstantOp>(b.getFloatAttr(type, value));
  }
  Value toBits(Value x) {
    Type type = b.getIntegerType(x.getType().getIntOrFloatBitWidth());
    return make<arith::BitcastOp>(type, x);
  }
  Value compare(arith::CmpFPredicate predicate, Value x, Value y) {
    return make<arith::CmpFOp>(predicate, x, y);
  }
  Value select(Value condition, Value x, Value y) {
    return make<arith::SelectOp>(condition, x, y);
  }

  /// Upstream's conversion has the wrong masks for f64.
  Value copySign(Value magnitude, Value sign) {
    Value bits = toBits(magnitude);
    APInt top = APInt::getSignMask(bits.getType().getIntOrFloatBitWidth());
    Value mask = integer(bits.getType(), top.getSExtValue());
    Value flip = make<arith::XOrIOp>(bits, toBits(sign));
    bits = make<arith::XOrIOp>(bits, make<arith::AndIOp>(flip, mask));
    return make<arith::BitcastOp>(magnitude.getType(), bits);
  }

  /// Vulkan's minimum and maximum order neither NaN nor the two zeros.
  Value extremum(Value x, Value y, bool isMaximum) {
    using enum arith::CmpFPredicate;
    Value xBits = toBits(x), yBits = toBits(y);
    Value tie = make<arith::BitcastOp>(
        x.getType(), isMaximum ? make<arith::AndIOp>(xBits, yBits)
                               : make<arith::OrIOp>(xBits, yBits));
    Value wins = compare(isMaximum ? OGT : OLT, x, y);
    wins = make<arith::OrIOp>(wins, compare(UNE, x, x));
    Value winner = select(wins, x, y);
    return select(compare(OEQ, x, y), tie, winner);
  }

  /// A conversion to f16 may round either way, so this leaves it nothing to
  /// round: adding 2^13 times x's power of two drops the 13 extra bits.
  Value roundToHalf(Value x) {
    Type f32 = x.getType(), i32 = b.getI32Type();
    auto power = [&](int exponent) {
      return integer(i32, (exponent + 127) << 23);
    };
    Value bits = toBits(x);
    Value scale = make<arith::AndIOp>(bits, power(128));
    scale = make<arith::MaxUIOp>(scale, power(-14));
    scale = make<arith::MinUIOp>(scale, power(16));
    scale = make<arith::AddIOp>(scale, integer(i32, 13 << 23));
    Value shifter = make<arith::BitcastOp>(f32, scale);
    Value rounded = make<arith::SubFOp>(
        make<arith::AddFOp>(make<math::AbsFOp>(x), shifter), shifter);
    Value overflows =
        compare(arith::CmpFPredicate::OGT, rounded, real(f32, 65504));
    rounded = select(overflows, real(f32, INFINITY), rounded);
    return make<arith::TruncFOp>(b.getF16Type(), copySign(rounded, x));
  }

  /// Without AVX-512, lavapipe rounds no f64 above 2^24, and ties away from
  /// zero. Adding 2^52 drops the fraction on every driver.
  Value roundToEven(Value x) {
    Value magnitude = make<math::AbsFOp>(x),
          shifter = real(x.getType(), 0x1p52);
    Value rounded = make<Sub>(make<Add>(magnitude, shifter), shifter);
    return select(compare(arith::CmpFPredicate::OLT, magnitude, shifter),
                  copySign(rounded, x), x);
  }

  Value roundDirected(Value x, bool isUpward) {
    using enum arith::CmpFPredicate;
    if (!x.getType().isF64())
      return isUpward ? make<math::CeilOp>(x) : make<math::FloorOp>(x);
    Value nearest = roundToEven(x);
    Value next = make<Add>(nearest, real(x.getType(), isUpward ? 1 : -1));
    return select(compare(isUpward ? OLT : OGT, nearest, x), copySign(next, x),
                  nearest);
  }

  Value roundTowardZero(Value x) {
    return copySign(roundDirected(make<math::AbsFOp>(x), /*isUpward=*/false),
                    x);
  }

  Value roundHalfAway(Value x) {
    Value magnitude = make<math::AbsFOp>(x), whole = roundTowardZero(magnitude);
    Value isHalfOrMore =
        compare(arith::CmpFPredicate::OGE, make<Sub>(magnitude, whole),
                real(x.getType(), 0.5));
    return copySign(
        select(isHalfOrMore, make<Add>(whole, real(x.getType(), 1)), whole), x);
  }

  /// The two halves of an f64's significand, whose products are exact.
  std::pair<Value, Value> split(Value x) {
    Type i64 = b.getI64Type();
    Value bits = make<arith::AddIOp>(toBits(x), integer(i64, 1 << 26));
    bits = make<arith::AndIOp>(bits, integer(i64, -(1 << 27)));
    Value high = make<arith::BitcastOp>(x.getType(), bits);
    return {high, make<arith::SubFOp>(x, high)};
  }

  /// Vulkan's Fma may round twice. An f32 product is exact in f64; an f64 one
  /// is exact as the sum of two (Dekker).
  Value fusedMultiplyAdd(Value x, Value y, Value z) {
    Type f64 = b.getF64Type();
    if (x.getType() != f64) {
      auto widen = [&](Value v) {
        return b.createOrFold<arith::ExtFOp>(f64, v);
      };
      Value wide[] = {widen(x), widen(y), widen(z)};
      return make<arith::TruncFOp>(
          x.getType(),
          make<Add>(make<arith::MulFOp>(wide[0], wide[1]), wide[2]));
    }
    if (matchPattern(z, m_Constant()))
      return addExactProduct(x, y, z);
    // A product may overflow where its sum with a huge z does not.
    Value isHuge = compare(arith::CmpFPredicate::OGT, make<math::AbsFOp>(z),
                           real(f64, 0x1p1020));
    auto scale = [&](Value v, double factor) {
      return select(isHuge, make<arith::MulFOp>(v, real(f64, factor)), v);
    };
    x = scale(x, 0.25);
    return scale(addExactProduct(x, y, scale(z, 0.25)), 4);
  }

  Value addExactProduct(Value x, Value y, Value z) {
    Type f64 = b.getF64Type();
    auto [xHigh, xLow] = split(x);
    auto [yHigh, yLow] = split(y);
    Value product = make<arith::MulFOp>(x, y);
    Value error = make<Sub>(make<arith::MulFOp>(xHigh, yHigh), product);
    for (auto [p, q] : {std::pair(xHigh, yLow), {xLow, yHigh}, {xLow, yLow}})
      error = make<Add>(error, make<arith::MulFOp>(p, q));
    Value sum = make<Add>(product, z), part = make<Sub>(sum, product);
    Value lost = make<Sub>(product, make<Sub>(sum, part));
    lost = make<Add>(lost, make<Sub>(z, part));
    error = make<Add>(error, lost);
    // Without a finite correction, the sum has the right sign of zero too.
    Value zero = real(f64, 0), spread = make<Sub>(error, error);
    Value isFinite = compare(arith::CmpFPredicate::OEQ, spread, zero);
    Value corrects = make<arith::AndIOp>(
        isFinite, compare(arith::CmpFPredicate::ONE, error, zero));
    return select(corrects, make<Add>(sum, error), sum);
  }

  /// Vulkan counts bits in 32-bit words only.
  template <typename Op>
  Value countBits(Value x) {
    constexpr bool countsZeros = std::is_same_v<Op, math::CountLeadingZerosOp>;
    Type type = x.getType(), i32 = b.getI32Type();
    int width = type.getIntOrFloatBitWidth();
    if (width == 32)
      return nullptr;
    if (width < 32) {
      Value count = make<Op>(make<arith::ExtUIOp>(i32, x));
      if (countsZeros)
        count = make<arith::SubIOp>(count, integer(i32, 32 - width));
      return make<arith::TruncIOp>(type, count);
    }
    Value top = make<arith::ShRUIOp>(x, integer(type, 32));
    Value high = make<Op>(make<arith::TruncIOp>(i32, top));
    Value count =
        make<arith::AddIOp>(high, make<Op>(make<arith::TruncIOp>(i32, x)));
    if (countsZeros)
      count = select(
          make<arith::CmpIOp>(arith::CmpIPredicate::eq, high, integer(i32, 32)),
          count, high);
    return make<arith::ExtUIOp>(type, count);
  }

  /// Mesa 22 gets it wrong when a sign-extended value is compared, signed, with
  /// a constant. Flipping both signs makes the comparison an unsigned one.
  Value compareUnsigned(arith::CmpIOp op) {
    using enum arith::CmpIPredicate;
    constexpr std::pair<arith::CmpIPredicate, arith::CmpIPredicate>
        equivalents[] = {{slt, ult}, {sle, ule}, {sgt, ugt}, {sge, uge}};
    Type type = op.getLhs().getType();
    bool mayBeExtended = type.isIndex() || type.isInteger(64);
    for (auto [isSigned, isUnsigned] : equivalents) {
      if (!mayBeExtended || op.getPredicate() != isSigned)
        continue;
      Value sign = integer(type, INT64_MIN);
      Value lhs = make<arith::XOrIOp>(op.getLhs(), sign);
      Value rhs = make<arith::XOrIOp>(op.getRhs(), sign);
      return make<arith::CmpIOp>(isUnsigned, lhs, rhs);
    }
    return nullptr;
  }

  Value expand(Operation *op) {
    if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
        isa<ShapedType>(op->getResult(0).getType()))
      return nullptr;
    Value x = op->getOperand(0);
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case<arith::MaximumFOp, arith::MinimumFOp>([&](auto typed) {
          return extremum(x, typed.getRhs(), isa<arith::MaximumFOp>(op));
        })
        .Case([&](arith::TruncFOp narrow) {
          bool isToHalf = narrow.getType().isF16() && x.getType().isF32();
          return isToHalf ? roundToHalf(x) : nullptr;
        })
        .Case([&](arith::CmpIOp compare) { return compareUnsigned(compare); })
        .Case(
            [&](math::CopySignOp typed) { return copySign(x, typed.getRhs()); })
        .Case([&](math::TruncOp) { return roundTowardZero(x); })
        .Case([&](math::RoundOp) { return roundHalfAway(x); })
        .Case([&](math::RoundEvenOp) {
          return x.getType().isF64() ? roundToEven(x) : nullptr;
        })
        .Case<math::CeilOp, math::FloorOp>(
            [&](auto) { return roundDirected(x, isa<math::CeilOp>(op)); })
        .Case<math::CountLeadingZerosOp, math::CtPopOp>(
            [&](auto typed) { return countBits<decltype(typed)>(x); })
        .Default(Value());
  }

  ImplicitLocOpBuilder b;
};
} // namespace

/// Upstream's conversion leaves a loop's results unset if it does not run.
static void guardLoop(scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (loop.getNumResults() == 0 || (trips && !trips->isZero()))
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value runs =
      arith::CmpIOp::create(b,
                            loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound());
  auto branch = scf::IfOp::create(b, loop.getResultTypes(), runs,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop->replaceAllUsesWith(branch);
  loop->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, loop.getResults());
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, loop.getInitArgs());
}

void hlo::expandForVulkan(gpu::GPUFuncOp kernel) {
  // These are sums of products, which may round as they like.
  DenseSet<Operation *> loose;
  kernel.walk([&](math::FmaOp op) { loose.insert(op); });

  IRRewriter rewriter(kernel.getContext());
  kernel.walk([&](Operation *op) {
    if (failed(expandMathOp(rewriter, op)))
      (void)expandNarrowFloatOp(rewriter, op);
  });
  widenSubByteTypes(kernel);
  kernel.walk(guardLoop);
  kernel.walk([&](Operation *op) {
    Expander expander(op);
    Value result = expander.expand(op);
    if (auto fma = dyn_cast<math::FmaOp>(op); fma && !loose.contains(op))
      result = expander.fusedMultiplyAdd(fma.getA(), fma.getB(), fma.getC());
    if (result)
      rewriter.replaceOp(op, result);
  });
}
