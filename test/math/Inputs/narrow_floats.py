"""Emits kernels that convert to and from each narrow float, and checks them against the types' definitions."""

import ctypes
import math
import struct
import sys
from math import inf, nan

# Exponent bits, mantissa bits, bias, and which codes are not finite.
FORMATS = {
    "bf16": (8, 7, 127, "ieee"),
    "f16": (5, 10, 15, "ieee"),
    "f8E5M2": (5, 2, 15, "ieee"),
    "f8E4M3": (4, 3, 7, "ieee"),
    "f8E3M4": (3, 4, 3, "ieee"),
    "f8E4M3FN": (4, 3, 7, "last"),
    "f8E5M2FNUZ": (5, 2, 16, "negative zero"),
    "f8E4M3FNUZ": (4, 3, 8, "negative zero"),
    "f8E4M3B11FNUZ": (4, 3, 11, "negative zero"),
    "f6E2M3FN": (2, 3, 1, "none"),
    "f6E3M2FN": (3, 2, 3, "none"),
    "f4E2M1FN": (2, 1, 1, "none"),
    "f8E8M0FNU": (8, 0, 127, "unsigned"),
}
WIDE = {"f32": (ctypes.c_float, "f", "i"), "f64": (ctypes.c_double, "d", "q")}


def width(name):
    exponent, mantissa, _, kind = FORMATS[name]
    return exponent + mantissa + (kind != "unsigned")


def magnitude(name, code):
    """What a code without a sign would be worth if none were reserved."""
    _, mantissa, bias, kind = FORMATS[name]
    exponent, fraction = divmod(code, 1 << mantissa)
    if exponent == 0 and kind != "unsigned":
        return math.ldexp(fraction, 1 - bias - mantissa)
    return math.ldexp(fraction + (1 << mantissa), exponent - bias - mantissa)


def count_finite(name):
    exponent, mantissa, _, kind = FORMATS[name]
    return (1 << exponent + mantissa) - {"ieee": 1 << mantissa, "last": 1, "unsigned": 1}.get(kind, 0)


def decode(name, code):
    exponent, mantissa, _, kind = FORMATS[name]
    negative, code = divmod(code, 1 << exponent + mantissa)
    if kind == "negative zero" and negative and code == 0:
        return nan
    if code >= count_finite(name):
        return (-inf if negative else inf) if kind == "ieee" and code == count_finite(name) else nan
    return -magnitude(name, code) if negative else magnitude(name, code)


def neighbour(wide, x, step):
    _, real, integer = WIDE[wide]
    return struct.unpack(real, struct.pack(integer, struct.unpack(integer, struct.pack(real, x))[0] + step))[0]


def truncations(name, wide):
    """Pairs of a positive input and what it rounds to."""
    kind, count = FORMATS[name][3], count_finite(name)
    overflow = {"ieee": inf, "none": magnitude(name, count - 1)}.get(kind, nan)
    for code in range(count):
        low, high = magnitude(name, code), magnitude(name, code + 1)
        middle, up = (low + high) / 2, high if code + 1 < count else overflow
        yield low, low
        yield neighbour(wide, middle, -1), low
        yield middle, up if code % 2 or kind == "unsigned" else low
        yield neighbour(wide, middle, 1), up
    yield inf, overflow
    yield neighbour(wide, inf, -1), overflow
    yield neighbour(wide, 0.0, 1), magnitude(name, 0)
    if kind != "none":
        yield nan, nan


def emit():
    for name in FORMATS:
        for wide in WIDE:
            bits = f"i{width(name)}"
            if (name, wide) != ("f16", "f32"):
                print(f"""
                  func.func @extend_{name}_{wide}(%code: i32) -> {wide} {{
                    %bits = arith.trunci %code : i32 to {bits}
                    %narrow = arith.bitcast %bits : {bits} to {name}
                    %wide = arith.extf %narrow : {name} to {wide}
                    return %wide : {wide}
                  }}
                  func.func @truncate_{name}_{wide}(%wide: {wide}) -> i32 {{
                    %narrow = arith.truncf %wide : {wide} to {name}
                    %bits = arith.bitcast %narrow : {name} to {bits}
                    %code = arith.extui %bits : {bits} to i32
                    return %code : i32
                  }}""")


def check(path):
    library = ctypes.CDLL(path)
    for name, (_, _, _, kind) in FORMATS.items():
        values = [decode(name, code).hex() for code in range(1 << width(name))]
        for wide, (real, _, _) in WIDE.items():
            if (name, wide) == ("f16", "f32"):
                continue
            extend, truncate = library[f"extend_{name}_{wide}"], library[f"truncate_{name}_{wide}"]
            extend.restype, truncate.argtypes = real, [real]
            for code, expected in enumerate(values):
                assert extend(code).hex() == expected, (name, wide, code)
            for x, expected in truncations(name, wide):
                assert values[truncate(x)] == expected.hex(), (name, wide, x)
                negated = nan if kind == "unsigned" else 0.0 if kind == "negative zero" and expected == 0 else -expected
                assert values[truncate(-x)] == negated.hex(), (name, wide, -x)


if __name__ == "__main__":
    emit() if sys.argv[1] == "emit" else check(sys.argv[2])
