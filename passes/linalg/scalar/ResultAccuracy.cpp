// StableHLO's tolerance is met if, for every input,
//   |error| <= max(|exact| * max(rtol, ulps * epsilon), atol).
// An error of n ULP is at most |exact| * n * epsilon.

#include "passes/linalg/scalar/ResultAccuracy.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/target/math/ErrorBounds.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/ScopedPrinter.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;

static constexpr double kCorrectlyRounded = 0.5;

static bool isComplex(Operation *op) {
  return isa<ComplexType>(getElementTypeOrSelf(op->getResult(0)));
}

/// The type of the result's elements or of their parts; null if quantized.
static FloatType getFloatType(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  return dyn_cast<FloatType>(element);
}

static double getEpsilon(FloatType type) {
  return std::ldexp(1.0, 1 - static_cast<int>(type.getFPMantissaWidth()));
}

/// The error of the real function in ULP of the type that it is computed in.
static double getFunctionBound(Operation *op) {
  // A sum and a quotient round after the exponential, and a relative error of
  // one epsilon is up to 2 ULP.
  if (isa<mhlo::LogisticOp>(op))
    return 2 * (getUlpBound("exp") + 2 * kCorrectlyRounded);
  StringRef mnemonic = op->getName().stripDialect();
  return getUlpBound(StringSwitch<StringRef>(mnemonic)
                         .Case("cosine", "cos")
                         .Case("exponential", "exp")
                         .Case("exponential_minus_one", "expm1")
                         .Case("log_plus_one", "log1p")
                         .Case("sine", "sin")
                         .Default(mnemonic));
}

static mhlo::ResultAccuracyAttr getRequirement(Operation *op) {
  if (!isa_and_present<mhlo::MhloDialect>(op->getDialect()) ||
      op->getNumOperands() != 1)
    return {};
  auto accuracy =
      op->getAttrOfType<mhlo::ResultAccuracyAttr>("result_accuracy");
  if (!accuracy || getFunctionBound(op) == kNoErrorBound ||
      accuracy.getMode().getValue() == ResultAccuracyMode::DEFAULT)
    return {};
  return accuracy;
}

/// The error of `op` in ULP of its own type.
static double getErrorBound(Operation *op, RequiredPrecision precision) {
  FloatType type = getFloatType(op), computeType = type;
  if (precision == RequiredPrecision::F64)
    computeType = Float64Type::get(op->getContext());
  else if (type.getWidth() < 32)
    computeType = Float32Type::get(op->getContext());
  // Relative to the modulus, only the rounding of the two parts is left.
  if (isComplex(op))
    return computeType == type ? kNoErrorBound : 2 * kCorrectlyRounded;
  double bound = getFunctionBound(op);
  if (computeType == type || bound == kCorrectlyRounded)
    return bound;
  return kCorrectlyRounded + bound * getEpsilon(computeType) / getEpsilon(type);
}

/// An upper bound on the magnitude of the finite results of `op`.
static double getMaxMagnitude(Operation *op) {
  using namespace mhlo;
  const llvm::fltSemantics &format = getFloatType(op).getFloatSemantics();
  double largest = APFloat::getLargest(format).convertToDouble();
  if (isComplex(op))
    return largest;
  if (isa<CosineOp, LogisticOp, SineOp, TanhOp>(op))
    return 1;
  if (isa<Log1pOp, Log2Op, LogOp>(op))
    return std::max(std::log2(largest),
                    -std::log2(APFloat::getSmallest(format).convertToDouble()));
  return largest;
}

/// The error in ULP that `accuracy` allows for every input.
static double getAllowedError(Operation *op,
                              mhlo::ResultAccuracyAttr accuracy) {
  double relative =
      std::max(accuracy.getRtol().convertToDouble(),
               accuracy.getAtol().convertToDouble() / getMaxMagnitude(op));
  return std::max<double>(accuracy.getUlps(),
                          relative / getEpsilon(getFloatType(op)));
}

bool hlo::hasAccuracyRequirement(Operation *op) {
  return static_cast<bool>(getRequirement(op));
}

RequiredPrecision hlo::getRequiredPrecision(Operation *op) {
  using enum RequiredPrecision;
  mhlo::ResultAccuracyAttr accuracy = getRequirement(op);
  // A quantized op hands its attribute to the float op that it expands to.
  if (!accuracy || !getFloatType(op))
    return Default;
  double allowed = accuracy.getMode().getValue() == ResultAccuracyMode::HIGHEST
                       ? getErrorBound(op, F64)
                       : getAllowedError(op, accuracy);
  for (RequiredPrecision precision : {Default, F64})
    if (getErrorBound(op, precision) <= allowed)
      return precision;
  return Unavailable;
}

static std::string formatNumber(double number) {
  return llvm::to_string(llvm::format("%.9g", number));
}

LogicalResult hlo::checkResultAccuracy(Operation *op) {
  if (getRequiredPrecision(op) != RequiredPrecision::Unavailable)
    return success();
  mhlo::ResultAccuracyAttr accuracy = getRequirement(op);
  InFlightDiagnostic error =
      op->emitOpError("cannot meet its result_accuracy of atol = ")
      << formatNumber(accuracy.getAtol().convertToDouble())
      << ", rtol = " << formatNumber(accuracy.getRtol().convertToDouble())
      << ", ulps = " << accuracy.getUlps();
  Type element = getElementTypeOrSelf(op->getResult(0));
  double bound = getErrorBound(op, RequiredPrecision::F64);
  if (bound == kNoErrorBound)
    return error << ": it has no error bound on " << element
                 << "; use mode HIGHEST";
  return error << ", which allows "
               << formatNumber(getAllowedError(op, accuracy))
               << " ULP for some inputs: its error bound on " << element
               << " is " << formatNumber(bound)
               << " ULP; use ulps = " << formatNumber(std::ceil(bound))
               << " or mode HIGHEST";
}
