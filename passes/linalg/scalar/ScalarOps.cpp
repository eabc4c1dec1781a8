#include "passes/linalg/scalar/ScalarOps.h"

#include "dialects/mhlo/MhloOps.h"
#include "passes/linalg/scalar/Convert.h"
#include "passes/linalg/scalar/ResultAccuracy.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::hlo;
using expr::Complex;
using mhlo::ComparisonDirection;

namespace {
using Reals = ArrayRef<Expr>;
using Complexes = ArrayRef<Complex>;

/// An op's meaning for each kind of first operand; null where it has none.
struct Meaning {
  /// Sees f32 or f64; the result is rounded to the op's type afterwards.
  Expr (*onFloat)(Reals) = nullptr;
  Expr (*onInteger)(Reals, bool isUnsigned) = nullptr;
  Expr (*onComplex)(Complexes) = nullptr;
  /// For every kind: sees the op and its scalars as they are.
  Expr (*onAny)(Operation *, Reals) = nullptr;
};
} // namespace

static Type getOperandElement(Operation *op) {
  return getElementTypeOrSelf(op->getOperand(0));
}

/// An lmhlo op's result is its last operand.
static Type getResultElement(Operation *op) {
  return getElementTypeOrSelf(op->getNumResults() ? op->getResult(0)
                                                  : op->getOperands().back());
}

/// The upstream op `OpT`, whose result has its operands' type.
template <typename OpT>
static Expr plain(Reals x) {
  return x[0].emit<OpT>(TypeRange(x[0].getType()),
                        ValueRange(llvm::to_vector_of<Value, 2>(x)));
}

template <typename SignedOp, typename UnsignedOp = SignedOp>
static Expr integer(Reals x, bool isUnsigned) {
  return isUnsigned ? plain<UnsignedOp>(x) : plain<SignedOp>(x);
}

/// `OpT` on integers and `BoolOp` on i1.
template <typename OpT, typename BoolOp>
static Expr integerOrBool(Reals x, bool) {
  return x[0].getWidth() == 1 ? plain<BoolOp>(x) : plain<OpT>(x);
}

template <Complex (*Function)(Complex)>
static Expr unary(Complexes z) {
  return joinComplex(Function(z[0]));
}

template <Complex (*Function)(Complex, Complex)>
static Expr binary(Complexes z) {
  return joinComplex(Function(z[0], z[1]));
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

/// The divisor, or 1 where dividing would trap. For the lowest value over -1,
/// that also gives the wrapped quotient and its remainder.
static Expr getSafeDivisor(Reals x, bool isUnsigned) {
  Expr traps = x[1] == 0;
  if (!isUnsigned) {
    Expr lowest = x[0].constant(APInt::getSignedMinValue(x[0].getWidth()));
    traps = traps | ((x[0] == lowest) & (x[1] == -1));
  }
  return select(traps, 1, x[1]);
}

/// x / 0 has all bits set.
static Expr divideIntegers(Reals x, bool isUnsigned) {
  return select(x[1] == 0, -1,
                integer<arith::DivSIOp, arith::DivUIOp>(
                    {x[0], getSafeDivisor(x, isUnsigned)}, isUnsigned));
}

/// x % 0 is x.
static Expr integerRemainder(Reals x, bool isUnsigned) {
  return select(x[1] == 0, x[0],
                integer<arith::RemSIOp, arith::RemUIOp>(
                    {x[0], getSafeDivisor(x, isUnsigned)}, isUnsigned));
}

/// Squares and multiplies once for each bit of the exponent, wrapping.
static Expr integerPower(Reals x, bool isUnsigned) {
  Expr base = x[0], exponent = x[1];
  Expr odd = (exponent & 1) != 0;
  Expr first = select(odd, base, 1), power = first, square = base;
  unsigned width = base.getWidth();
  for (unsigned bit = 1; bit < width - !isUnsigned; ++bit) {
    square = square * square;
    Expr mask = exponent.constant(APInt::getOneBitSet(width, bit));
    power = select((exponent & mask) != 0, power * square, power);
  }
  if (isUnsigned)
    return power;
  // A reciprocal truncates to zero, except for those of 1 and -1.
  return select(exponent < 0, select(abs(base) == 1, first, 0), power);
}

/// Shifting by the width or more, or by a negative amount, shifts all bits out.
template <typename OpT>
static Expr shift(Reals x, bool) {
  unsigned width = x[0].getWidth();
  Expr amount = plain<arith::MinUIOp>({x[1], x[1].constant(width - 1)});
  Expr shifted = plain<OpT>({x[0], amount});
  if (std::is_same_v<OpT, arith::ShRSIOp>)
    return shifted;
  return select(ult(x[1], width), shifted, 0);
}

static Expr integerSign(Reals x, bool isUnsigned) {
  return isUnsigned ? plain<arith::MinUIOp>({x[0], x[0].constant(1)})
                    : max(min(x[0], 1), -1);
}

/// SPIR-V has no maximum or minimum of booleans.
static Expr maxIntegers(Reals x, bool isUnsigned) {
  return isUnsigned ? integerOrBool<arith::MaxUIOp, arith::OrIOp>(x, true)
                    : plain<arith::MaxSIOp>(x);
}

static Expr minIntegers(Reals x, bool isUnsigned) {
  return isUnsigned ? integerOrBool<arith::MinUIOp, arith::AndIOp>(x, true)
                    : plain<arith::MinSIOp>(x);
}

static Expr clampIntegers(Reals x, bool isUnsigned) {
  return minIntegers({maxIntegers({x[1], x[0]}, isUnsigned), x[2]}, isUnsigned);
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

static Expr compareReals(ComparisonDirection direction, Expr a, Expr b,
                         bool isUnsigned = false) {
  switch (direction) {
  case ComparisonDirection::EQ:
    return a == b;
  case ComparisonDirection::NE:
    return a != b;
  case ComparisonDirection::LT:
    return isUnsigned ? ult(a, b) : a < b;
  case ComparisonDirection::GT:
    return isUnsigned ? ult(b, a) : a > b;
  case ComparisonDirection::LE:
    return isUnsigned ? ~ult(b, a) : a <= b;
  case ComparisonDirection::GE:
    return isUnsigned ? ~ult(a, b) : a >= b;
  }
  llvm_unreachable("unknown comparison direction");
}

/// Complex numbers are ordered by their real parts, then by the imaginary.
static Expr compareComplex(ComparisonDirection direction, Complex a,
                           Complex b) {
  return select(a.re == b.re, compareReals(direction, a.im, b.im),
                compareReals(direction, a.re, b.re));
}

static Complex maxComplex(Complex a, Complex b) {
  return select(compareComplex(ComparisonDirection::GE, a, b), a, b);
}

static Complex minComplex(Complex a, Complex b) {
  return select(compareComplex(ComparisonDirection::LE, a, b), a, b);
}

/// A signed integer that orders floats as -NaN < -inf < -0 < 0 < inf < NaN.
static Expr getTotalOrderKey(Expr x) {
  // Types without a negative zero use the sign bit in other ways.
  if (isa<Float8E4M3FNUZType, Float8E4M3B11FNUZType, Float8E5M2FNUZType,
          Float8E8M0FNUType>(x.getElementType()))
    x = widenFloat(x);
  Expr bits = toBits(x);
  return bits ^ lshr(bits >> (x.getWidth() - 1), 1);
}

static Expr compare(Operation *op, Reals x) {
  ComparisonDirection direction =
      op->getAttrOfType<mhlo::ComparisonDirectionAttr>("comparison_direction")
          .getValue();
  Type element = getOperandElement(op);
  if (isa<ComplexType>(element))
    return compareComplex(direction, splitComplex(x[0]), splitComplex(x[1]));

  auto kind = op->getAttrOfType<mhlo::ComparisonTypeAttr>("compare_type");
  if (x[0].isFloat() && kind &&
      kind.getValue() == mhlo::ComparisonType::TOTALORDER)
    return compareReals(direction, getTotalOrderKey(x[0]),
                        getTotalOrderKey(x[1]));
  return compareReals(direction, widenFloat(x[0]), widenFloat(x[1]),
                      isUnsignedOrBool(element));
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

/// The exponential of a negative number cannot overflow, so tiny results live.
static Expr logistic(Reals x) {
  Expr small = exp(-abs(x[0]));
  return select(x[0] < 0, small, 1) / (1 + small);
}

static Expr floatSign(Reals x) {
  return select(abs(x[0]) > 0, copySign(1, x[0]), x[0]);
}

static Expr convertElement(Operation *op, Reals x) {
  return x[0].with(buildConvert(x[0].getBuilder(), x[0].getLoc(), x[0],
                                getOperandElement(op), getResultElement(op)));
}

static Expr bitcastElement(Operation *op, Reals x) {
  Type to = getResultElement(op);
  if (to.isInteger())
    to = x[0].getBuilder().getIntegerType(to.getIntOrFloatBitWidth());
  return bitcast(x[0], to);
}

static Expr reduceElementPrecision(Operation *op, Reals x) {
  return reducePrecision(
      x[0], op->getAttrOfType<IntegerAttr>("exponent_bits").getInt(),
      op->getAttrOfType<IntegerAttr>("mantissa_bits").getInt());
}

static llvm::StringMap<Meaning> buildTable() {
  using namespace arith;
  auto analytic = [](Expr (*onFloat)(Reals), Expr (*onComplex)(Complexes)) {
    return Meaning{.onFloat = onFloat, .onComplex = onComplex};
  };
  return {
      {"add",
       {plain<AddFOp>, integerOrBool<AddIOp, OrIOp>,
        [](Complexes z) { return joinComplex(z[0] + z[1]); }}},
      {"subtract",
       {plain<SubFOp>, integer<SubIOp>,
        [](Complexes z) { return joinComplex(z[0] - z[1]); }}},
      {"multiply",
       {plain<MulFOp>, integerOrBool<MulIOp, AndIOp>,
        [](Complexes z) { return joinComplex(z[0] * z[1]); }}},
      {"divide",
       {plain<DivFOp>, divideIntegers,
        [](Complexes z) { return joinComplex(z[0] / z[1]); }}},
      {"remainder", {plain<RemFOp>, integerRemainder}},
      {"power", {plain<math::PowFOp>, integerPower, binary<expr::pow>}},
      {"maximum", {plain<MaximumFOp>, maxIntegers, binary<maxComplex>}},
      {"minimum", {plain<MinimumFOp>, minIntegers, binary<minComplex>}},
      {"negate",
       {plain<NegFOp>, [](Reals x, bool) { return -x[0]; },
        [](Complexes z) { return joinComplex(-z[0]); }}},
      {"sign", {floatSign, integerSign, unary<expr::sign>}},
      {"abs",
       {plain<math::AbsFOp>,
        [](Reals x, bool isUnsigned) { return isUnsigned ? x[0] : abs(x[0]); },
        [](Complexes z) { return abs(z[0]); }}},
      {"clamp",
       {[](Reals x) { return min(max(x[1], x[0]), x[2]); }, clampIntegers,
        [](Complexes z) {
          return joinComplex(minComplex(maxComplex(z[1], z[0]), z[2]));
        }}},

      {"and", {.onInteger = integer<AndIOp>}},
      {"or", {.onInteger = integer<OrIOp>}},
      {"xor", {.onInteger = integer<XOrIOp>}},
      {"not", {.onInteger = [](Reals x, bool) { return ~x[0]; }}},
      {"shift_left", {.onInteger = shift<ShLIOp>}},
      {"shift_right_arithmetic", {.onInteger = shift<ShRSIOp>}},
      {"shift_right_logical", {.onInteger = shift<ShRUIOp>}},
      {"popcnt", {.onInteger = integer<math::CtPopOp>}},
      {"count_leading_zeros",
       {.onInteger = integer<math::CountLeadingZerosOp>}},

      {"floor", {plain<math::FloorOp>}},
      {"ceil", {plain<math::CeilOp>}},
      {"round_nearest_afz", {plain<math::RoundOp>}},
      {"round_nearest_even", {plain<math::RoundEvenOp>}},
      {"is_finite", {[](Reals x) { return isFinite(x[0]); }}},
      {"erf", {plain<math::ErfOp>}},

      {"sqrt", analytic(plain<math::SqrtOp>, unary<expr::sqrt>)},
      {"rsqrt", analytic(plain<math::RsqrtOp>, unary<expr::rsqrt>)},
      {"cbrt", analytic(plain<math::CbrtOp>, unary<expr::cbrt>)},
      {"fma", {plain<math::FmaOp>}},
      {"exp2", analytic(plain<math::Exp2Op>, unary<expr::exp2>)},
      {"log2", analytic(plain<math::Log2Op>, unary<expr::log2>)},
      {"exponential", analytic(plain<math::ExpOp>, unary<expr::exp>)},
      {"exponential_minus_one",
       analytic(plain<math::ExpM1Op>, unary<expr::expm1>)},
      {"log", analytic(plain<math::LogOp>, unary<expr::log>)},
      {"log_plus_one", analytic(plain<math::Log1pOp>, unary<expr::log1p>)},
      {"logistic", analytic(logistic, unary<expr::logistic>)},
      {"sine", analytic(plain<math::SinOp>, unary<expr::sin>)},
      {"cosine", analytic(plain<math::CosOp>, unary<expr::cos>)},
      {"tan", analytic(plain<math::TanOp>, unary<expr::tan>)},
      {"sinh", analytic(plain<math::SinhOp>, unary<expr::sinh>)},
      {"cosh", analytic(plain<math::CoshOp>, unary<expr::cosh>)},
      {"tanh", analytic(plain<math::TanhOp>, unary<expr::tanh>)},
      {"asin", analytic(plain<math::AsinOp>, unary<expr::asin>)},
      {"acos", analytic(plain<math::AcosOp>, unary<expr::acos>)},
      {"asinh", analytic(plain<math::AsinhOp>, unary<expr::asinh>)},
      {"acosh", analytic(plain<math::AcoshOp>, unary<expr::acosh>)},
      {"atanh", analytic(plain<math::AtanhOp>, unary<expr::atanh>)},
      {"atan2", analytic(plain<math::Atan2Op>, binary<expr::atan2>)},

      {"complex", {[](Reals x) { return joinComplex({x[0], x[1]}); }}},
      {"real",
       {.onFloat = [](Reals x) { return x[0]; },
        .onComplex = [](Complexes z) { return z[0].re; }}},
      {"imag",
       {.onFloat = [](Reals x) { return x[0].constant(0); },
        .onComplex = [](Complexes z) { return z[0].im; }}},

      {"compare", {.onAny = compare}},
      {"convert", {.onAny = convertElement}},
      {"bitcast_convert", {.onAny = bitcastElement}},
      {"reduce_precision", {.onAny = reduceElementPrecision}},
      {"copy", {.onAny = [](Operation *, Reals x) { return x[0]; }}},
      {"select",
       {.onAny = [](Operation *,
                    Reals x) { return select(x[0], x[1], x[2]); }}},
      {"stochastic_convert",
       {.onAny =
            [](Operation *op, Reals x) {
              return stochasticConvert(x[0], x[1], getResultElement(op));
            }}},
  };
}

/// Whether each element of a bitcast's result comes from one whole element.
static bool isElementwiseBitcast(Type from, Type to) {
  return from == to ||
         (from.isIntOrFloat() && to.isIntOrFloat() &&
          from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth());
}

static const Meaning *findMeaning(Operation *op) {
  static const llvm::StringMap<Meaning> table = buildTable();
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect != "mhlo" && dialect != "lmhlo")
    return nullptr;
  StringRef mnemonic = op->getName().stripDialect();
  auto entry = table.find(mnemonic);
  if (entry == table.end())
    return nullptr;

  auto holdsNumbers = [](Type type) {
    return isa<IntegerType, FloatType, ComplexType>(getElementTypeOrSelf(type));
  };
  if (!llvm::all_of(op->getOperandTypes(), holdsNumbers) ||
      !llvm::all_of(op->getResultTypes(), holdsNumbers))
    return nullptr;
  Type from = getOperandElement(op), to = getResultElement(op);
  if ((mnemonic == "bitcast_convert" && !isElementwiseBitcast(from, to)) ||
      (mnemonic == "stochastic_convert" && isa<ComplexType>(to)) ||
      getRequiredPrecision(op) == RequiredPrecision::Unavailable)
    return nullptr;

  const Meaning &meaning = entry->second;
  bool defined = meaning.onAny || (isa<FloatType>(from) && meaning.onFloat) ||
                 (isa<IntegerType>(from) && meaning.onInteger) ||
                 (isa<ComplexType>(from) && meaning.onComplex);
  return defined ? &meaning : nullptr;
}

bool hlo::hasScalarForm(Operation *op) { return findMeaning(op) != nullptr; }

/// Applies a function of one real or complex `x` in f64, and rounds it once.
static Value computeInF64(const Meaning &meaning, Expr x, Type element) {
  OpBuilder &builder = x.getBuilder();
  Type f64 = builder.getF64Type();
  if (isa<FloatType>(element))
    return convert(meaning.onFloat(convert(widenFloat(x), f64)), element);
  Type wide = ComplexType::get(f64);
  Expr z = x.with(buildConvert(builder, x.getLoc(), x, element, wide));
  return buildConvert(builder, x.getLoc(), meaning.onComplex(splitComplex(z)),
                      wide, element);
}

Value hlo::buildScalarOp(OpBuilder &builder, Location loc, Operation *op,
                         ValueRange scalars) {
  const Meaning *meaning = findMeaning(op);
  if (!meaning)
    return {};
  auto operands = llvm::map_to_vector<3>(
      scalars, [&](Value scalar) { return Expr(builder, loc, scalar); });
  if (meaning->onAny)
    return meaning->onAny(op, operands);

  Type element = getOperandElement(op);
  if (isa<IntegerType>(element))
    return meaning->onInteger(operands, isUnsignedOrBool(element));
  if (getRequiredPrecision(op) == RequiredPrecision::F64)
    return computeInF64(*meaning, operands[0], element);
  if (isa<ComplexType>(element))
    return meaning->onComplex(llvm::map_to_vector<3>(operands, splitComplex));
  // f32 has over twice the digits of any narrower type, so rounding the basic
  // operations through it equals rounding them once.
  Expr result = meaning->onFloat(llvm::map_to_vector<3>(operands, widenFloat));
  return result.isFloat() ? convert(result, element) : result;
}
