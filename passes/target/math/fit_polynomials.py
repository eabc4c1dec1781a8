#!/usr/bin/env python3
"""Fit the polynomials of the math expansions and print Polynomials.h. Needs numpy and mpmath.

python3 passes/target/math/fit_polynomials.py | clang-format-22 > passes/target/math/Polynomials.h
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import numpy as np

mp.mp.dps = 60
Function = Callable[[Any], Any]


@dataclass
class Fit:
    """A polynomial P close to `target`; `weight` turns its error into the relative error of the result."""

    name: str
    meaning: str
    target: Function
    weight: Function
    low: float
    high: tuple[float, float]  # for f32 and for f64, as is `terms`
    terms: tuple[int, int]


def odd(name: str, function: Function, high: float, terms: tuple[int, int]) -> Fit:
    """function(x) = x + x^3 P(x^2) for |x| <= high."""
    return Fit(
        name,
        f"{name.lower()}(x) = x + x^3 P(x^2)",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        0,
        (high**2, high**2),
        terms,
    )


def scaled_erfc(t: Any) -> Any:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def relative(
    name: str,
    meaning: str,
    target: Function,
    low: float,
    high: tuple[float, float],
    terms: tuple[int, int],
) -> Fit:
    """A fit whose value is a factor of the result."""
    return Fit(name, meaning, target, lambda x: 1 / target(x), low, high, terms)


def scaled_erf_inv(w: Any) -> Any:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def scaled_lgamma(t: Any) -> Any:
    x = 3 * (1 + t) / (1 - t)
    return mp.loggamma(x) * (x + 3) / ((x - 1) * (x - 2))


def scaled_digamma(t: Any) -> Any:
    x = 3 * (1 + t) / (1 - t)
    return mp.digamma(x) * (x + 3) / (x - mp.mpf("1.4616321449683623412626595423257213"))


def scaled_bessel_i1(t: Any) -> Any:
    x = 16 / (t + 1)
    return mp.besseli(1, x) * mp.exp(-x) * mp.sqrt(x)


HALF_LN2 = 0.3467
QUARTER_PI = 0.7935  # with room for the error of x * (2 / pi)

# fmt: off
FITS = [
    Fit("Exp", "exp(x) = 1 + x P(x)", lambda x: mp.expm1(x) / x, lambda x: x / mp.exp(x),
        -HALF_LN2, (HALF_LN2, HALF_LN2), (5, 11)),
    Fit("Expm1", "expm1(x) = x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2, lambda x: x * x / mp.expm1(x),
        -HALF_LN2, (HALF_LN2, HALF_LN2), (5, 11)),
    Fit("Log1p", "log1p(x) = x + x^2 P(x)", lambda x: (mp.log1p(x) - x) / x**2, lambda x: x * x / mp.log1p(x),
        -0.25, (0.5, 0.5), (8, 20)),
    Fit("Atanh", "2 atanh(x) = 2x + 2/3 x^3 + x^5 P(x^2)",
        lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2 - 2 * z / 3) / z**2, lambda z: z * z / 2,
        0, (0.04, 0.04), (4, 8)),
    Fit("Cbrt", "cbrt(x) = P(x)", mp.cbrt, lambda x: 1 / mp.cbrt(x), 0.75, (1.5, 1.5), (5, 5)),
    odd("Sin", mp.sin, QUARTER_PI, (4, 7)),
    Fit("Cos", "cos(x) = 1 + x^2 P(x^2)", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z / mp.cos(mp.sqrt(z)),
        0, (QUARTER_PI**2, QUARTER_PI**2), (4, 7)),
    odd("Tan", mp.tan, QUARTER_PI, (6, 14)),
    odd("Asin", mp.asin, 0.5, (5, 12)),
    odd("Atan", mp.atan, 1, (8, 20)),
    Fit("Erf", "erf(x) = x + x P(x^2)", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)), 0, (1, 1), (7, 12)),
    Fit("LogErfc", "log(erfc(1 + x)) = P(x)", lambda x: mp.log(mp.erfc(1 + x)), lambda x: mp.erfc(1 + x),
        0, (3, 5), (7, 18)),
    Fit("Erfc", "(1 + 2x) exp(x^2) erfc(x) = 1 + P((x - 3) / (x + 3))", lambda t: scaled_erfc(t) - 1,
        lambda t: 1 / scaled_erfc(t), -1, (0.55, 0.81), (11, 24)),
    # For chlo's functions, in passes/frontend/expand.
    relative("ErfInv", "erfinv(x) = x P(w - 3.125), with w = -log(1 - x^2)", lambda t: scaled_erf_inv(t + 3.125),
             -3.125, (3.125, 3.125), (10, 23)),
    relative("ErfInvTail", "erfinv(x) = x P(sqrt(w) - 4)", lambda t: scaled_erf_inv((t + 4) ** 2),
             -1.5, (0, 2.01), (7, 27)),
    relative("Lgamma", "lgamma(x) = (x - 1) (x - 2) / (x + 3) P((x - 3) / (x + 3))", scaled_lgamma,
             -0.5, (0.5, 0.5), (11, 27)),
    relative("Digamma", "digamma(x) = (x - root) / (x + 3) P((x - 3) / (x + 3))", scaled_digamma,
             -0.5, (0.5, 0.5), (12, 27)),
    relative("BesselI1", "I1(x) = x P(x^2)", lambda z: mp.besseli(1, mp.sqrt(z)) / mp.sqrt(z), 0, (64, 64), (10, 16)),
    relative("BesselI1Tail", "I1(x) = exp(x) / sqrt(x) P(16 / x - 1)", scaled_bessel_i1, -1, (1, 1), (6, 24)),
]
# fmt: on


def minimax(basis: Any, residual: Any) -> Any:
    """Minimize the largest entry of `basis @ c - residual` by Lawson's reweighted least squares."""
    scale = np.abs(basis).max(axis=0)
    weights = np.ones(len(residual))
    for _ in range(40):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis / scale * root[:, None], residual * root, rcond=1e-15)[0] / scale
        weights *= np.abs(basis @ solution - residual) + 1e-40
        weights = weights / weights.max() + 1e-12
    return solution


def solve(fit: Fit, high: float, terms: int, dtype: Any) -> tuple[list[float], float]:
    """Round one coefficient at a time, so that the later ones make up for it. Also returns the error."""
    x = fit.low + (high - fit.low) * (1 - np.cos(np.pi * (np.arange(400) + 0.5) / 400)) / 2
    target, weight = (np.array([np.longdouble(str(f(mp.mpf(v)))) for v in x]) for f in (fit.target, fit.weight))
    basis = np.vander(x.astype(np.longdouble), terms, increasing=True) * weight[:, None]
    coefficients = np.zeros(terms, np.longdouble)
    for i in range(terms):
        for _ in range(3 if i == 0 else 1):
            residual = target * weight - basis @ coefficients
            coefficients[i:] += minimax(basis[:, i:].astype(float), residual.astype(float))
        coefficients[i] = dtype(coefficients[i])
    return [float(c) for c in coefficients], float(np.abs(target * weight - basis @ coefficients).max())


def pieces(value: Any, bits: int, count: int) -> list[float]:
    """Positive numbers of `bits` bits each whose sum is close to `value`."""
    result = []
    for _ in range(count):
        unit = mp.ldexp(1, int(mp.frexp(value)[1]) - bits)
        result.append(float(mp.floor(value / unit) * unit))
        value -= result[-1]
    return result


def two_over_pi_digits(bits: int, count: int) -> list[float]:
    return [float(mp.ldexp(mp.floor(mp.ldexp(2 / mp.pi, bits * (i + 1))) % 2**bits, -bits)) for i in range(count)]


def print_table(name: str, comment: str, f32: list[float], f64: list[float]) -> None:
    print(f"/// {comment}")
    for suffix, values, form in (("F32", f32, "{:.9g}"), ("F64", f64, "{!r}")):
        print(f"inline constexpr double k{name}{suffix}[] = {{{', '.join(form.format(v) for v in values)}}};")
    print(f"inline constexpr Table k{name} = {{k{name}F32, k{name}F64}};\n")


def main() -> None:
    print("// Written by fit_polynomials.py. Coefficients start at the constant term.\n")
    print("#ifndef HLO_PASSES_MATH_POLYNOMIALS_H\n#define HLO_PASSES_MATH_POLYNOMIALS_H\n")
    print('#include "passes/target/math/Approximation.h"\n\nnamespace mlir::hlo::approx {\n')
    for fit in FITS:
        (f32, error32), (f64, error64) = map(solve, (fit, fit), fit.high, fit.terms, (np.float32, np.float64))
        print_table(
            fit.name,
            f"{fit.meaning}; relative error {error32:.1e} and {error64:.1e}.",
            f32,
            f64,
        )
    mp.mp.prec = 1400
    print_table(
        "HalfPi",
        "Positive parts that add up to pi / 2.",
        pieces(mp.pi / 2, 24, 3),
        pieces(mp.pi / 2, 53, 3),
    )
    comment = "The digits of 2 / pi in base 2^(precision - 3), each divided by the base."
    print_table("TwoOverPi", comment, two_over_pi_digits(21, 10), two_over_pi_digits(50, 24))
    print("} // namespace mlir::hlo::approx\n\n#endif // HLO_PASSES_MATH_POLYNOMIALS_H")


if __name__ == "__main__":
    main()
