"""Complex functions against Python's cmath, each part on its own, from the smallest floats to infinity."""

import cmath
import math
import random
from fractions import Fraction

from suite import INF, Suite

UNDEFINED = complex(math.nan, math.nan)

suite = Suite()
random.seed(0)
scattered = [cmath.rect(2 ** random.gauss(0, 1.5), random.uniform(-math.pi, math.pi)) for _ in range(1000)]


def norm(z):
    return max(abs(z.real), abs(z.imag))


def excess(x, y):
    return float(x * x + y * y - 1)


def log(z, shift=0):
    """cmath loses digits near the unit circle."""
    w = complex(z.real + shift, z.imag)
    if not 0.5 < norm(w) < 2:
        return cmath.log(w)
    return complex(0.5 * math.log1p(excess(Fraction(z.real) + shift, Fraction(z.imag))), cmath.phase(w))


def divide(a, b):
    p, q, r, s = map(Fraction, (a.real, a.imag, b.real, b.imag))
    return complex((p * r + q * s) / (r * r + s * s), (q * r - p * s) / (r * r + s * s))


def expm1(z):
    return complex(math.expm1(z.real) * math.cos(z.imag) - 2 * math.sin(z.imag / 2) ** 2, cmath.exp(z).imag)


for part, tiny, small, large, huge in (("f32", 2e-45, 1e-20, 1e20, 3e38), ("f64", 5e-324, 1e-160, 1e160, 1.7e308)):
    element = f"complex<{part}>"
    one, two = [element], [element] * 2

    def grid(*sizes):
        axis = [sign * size for size in sizes for sign in (1.0, -1.0)]
        return [complex(x, y) for x in axis for y in axis]

    plane = grid(0, tiny, small, 1e-4, 0.6, 0.8, 1, 1.5, 30, 1e4, large, huge, INF) + scattered
    near = grid(0, small, 1e-4, 0.6, 1, 1.5, 30, 89) + scattered
    for name, f in {
        "mhlo.sqrt": cmath.sqrt,
        "mhlo.log": log,
        "mhlo.log_plus_one": lambda z: log(z, 1),
        "mhlo.asin": cmath.asin,
        "mhlo.acos": cmath.acos,
        "chlo.atan": cmath.atan,
        "mhlo.asinh": cmath.asinh,
        "mhlo.acosh": cmath.acosh,
        "mhlo.atanh": cmath.atanh,
    }.items():
        # A subnormal input has too few digits to ask for more than this floor.
        suite.add(name, one, element, f, plane, ulps=4, floor=lambda _, small=small: small)
    for name, f in {
        "mhlo.exponential": cmath.exp,
        "mhlo.sine": cmath.sin,
        "mhlo.cosine": cmath.cos,
        "mhlo.tan": cmath.tan,
        "mhlo.sinh": cmath.sinh,
        "mhlo.cosh": cmath.cosh,
        "mhlo.tanh": cmath.tanh,
    }.items():
        suite.add(name, one, element, f, near, ulps=8)
    for name, f in {
        "mhlo.exponential_minus_one": expm1,
        # The poles on the imaginary axis magnify any error.
        "mhlo.logistic": lambda z: 1 / (1 + cmath.exp(-z)) if abs(z.imag) < 2 else None,
        "mhlo.rsqrt": lambda z: 1 / cmath.sqrt(z),
        "mhlo.cbrt": lambda z: cmath.rect(math.cbrt(abs(z)), cmath.phase(z) / 3),
        "mhlo.sign": lambda z: z / abs(z) if z else z,
        "mhlo.negate": lambda z: -z,
        "chlo.square": lambda z: z * z,
        "chlo.conj": complex.conjugate,
    }.items():
        suite.add(name, one, element, f, near, ulps=4, floor=norm)
    no_angle = [complex(x, y) for x in (0, 1, -100) for y in (INF, -INF, math.nan)]
    suite.add("mhlo.tanh", one, element, lambda _: UNDEFINED, no_angle)
    suite.add("mhlo.tan", one, element, lambda _: UNDEFINED, [complex(z.imag, z.real) for z in no_angle])
    suite.add("mhlo.exponential_minus_one", one, element, lambda _: UNDEFINED, [*no_angle, complex(-INF, INF)])
    suite.add("mhlo.abs", one, part, abs, plane, ulps=1)

    few = grid(0, 0.6, 3)
    wide = grid(small, 1.5, large, huge) + scattered[:30]
    suite.add("mhlo.divide", two, element, divide, wide, wide, ulps=3, floor=norm)
    suite.add("mhlo.divide", two, element, lambda *_: complex(INF, -INF), [1 - 1j], [0j])
    suite.add("mhlo.divide", two, element, lambda *_: 0j, [1 - 1j], [complex(INF, INF)], floor=norm)
    suite.add("mhlo.multiply", two, element, lambda a, b: a * b, few, few, ulps=2, floor=norm)
    suite.add("mhlo.power", two, element, lambda a, b: a**b, few, few, ulps=1 if part == "f32" else 64, floor=norm)
    suite.add("mhlo.maximum", two, element, lambda *z: max(z, key=lambda z: (z.real, z.imag)), few, few)
    suite.add("mhlo.atan2", two, element, lambda y, x: cmath.atan(y / x), [1 + 0.5j], [2 - 0.5j], ulps=4, floor=norm)
suite.run()
