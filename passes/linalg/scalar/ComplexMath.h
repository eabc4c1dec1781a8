// Complex functions in terms of real ones, for f32 and f64.
//
// They avoid overflow and cancellation over the whole plane. Branch cuts,
// signed zeros and infinities follow Annex G of the C standard.

#ifndef HLO_PASSES_LINALG_SCALAR_COMPLEXMATH_H
#define HLO_PASSES_LINALG_SCALAR_COMPLEXMATH_H

#include "passes/target/math/Expr.h"

namespace mlir::hlo::expr {

struct Complex {
  Expr re, im;
};

Complex select(Expr condition, Complex onTrue, Complex onFalse);
Expr operator==(Complex a, Complex b);

Complex conj(Complex z);
Complex operator-(Complex z);
Complex operator+(Complex a, Complex b);
Complex operator-(Complex a, Complex b);
Complex operator*(Complex a, Complex b);
Complex operator/(Complex a, Complex b);
Complex square(Complex z);
Expr abs(Complex z);
/// z / |z|, and z itself at zero.
Complex sign(Complex z);

Complex sqrt(Complex z);
Complex rsqrt(Complex z);
Complex cbrt(Complex z);
Complex exp(Complex z);
Complex exp2(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex log2(Complex z);
Complex pow(Complex base, Complex exponent);
Complex logistic(Complex z);

Complex sin(Complex z);
Complex cos(Complex z);
Complex tan(Complex z);
Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);

/// What the inverse sines and cosines share: the real part of sqrt(1 - z^2),
/// and the magnitude of the imaginary part of asin(z).
Complex asinAcosKernel(Complex z);
Complex asin(Complex z);
Complex acos(Complex z);
Complex atan(Complex z);
Complex asinh(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);
Complex atan2(Complex y, Complex x);

} // namespace mlir::hlo::expr

#endif // HLO_PASSES_LINALG_SCALAR_COMPLEXMATH_H
