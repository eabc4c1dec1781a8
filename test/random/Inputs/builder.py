"""Writes StableHLO ops as text, and chooses their operands at random."""

import itertools
import math
import random
import struct
from typing import NamedTuple

FLOATS = ["f32"] * 8 + ["f64", "f64", "f16", "bf16", "f8E4M3FN", "f8E5M2"]
INTEGERS = ["i32"] * 4 + ["i8", "i16", "i64", "ui8", "ui32", "ui64", "i4"]
COMPLEXES = {"complex<f32>": "f32", "complex<f64>": "f64"}
RARE_FLOATS = ["f8E4M3", "f8E3M4", "f8E4M3FNUZ", "f8E5M2FNUZ", "f8E4M3B11FNUZ"]
RARE_FLOATS += ["f8E8M0FNU", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN"]
RARE_INTEGERS = ["ui16", "ui4", "i2", "ui2"]
EXTENTS = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 13, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 100, 129, 257, 1000, 9001]
SPECIALS = ["0x7FC00000", "0xFFC00000", "0x7F800000", "0xFF800000", "0x80000000", "0x7F7FFFFF", "0x00000003"]


class Value(NamedTuple):
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return tensor(self.shape, self.element)

    @property
    def rank(self):
        return len(self.shape)


def tensor(shape, element):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


def array(values):
    return f"array<i64: {str(list(values))[1:-1]}>" if values else "array<i64>"


def join(values, field):
    return ", ".join(getattr(value, field) for value in values)


def is_float(element):
    return element in FLOATS + RARE_FLOATS


def is_integer(element):
    return element in INTEGERS + RARE_INTEGERS


def is_complex(element):
    return element in COMPLEXES


class Builder:
    def __init__(self, seed, options):
        self.random = random.Random(seed)
        self.options = options
        self.limit = min(self.random.choice([300, 3000, options.elements]), options.elements)
        self.names = (f"%v{i}" for i in itertools.count())
        self.arguments, self.lines, self.pool, self.callees = [], [], [], []
        self.name = f"seed_{seed}"
        self.depth = 0

    def op(self, name, operands, results, attributes="", regions=()):
        results = [Value(next(self.names), tuple(shape), element) for shape, element in results]
        bodies = f" ({', '.join(regions)})" if regions else ""
        name = name if "." in name else f"stablehlo.{name}"
        self.lines.append(
            f'{join(results, "name")} = "{name}"({join(operands, "name")}){bodies} {{{attributes}}}'
            f" : ({join(operands, 'type')}) -> ({join(results, 'type')})"
        )
        return results[0] if len(results) == 1 else results

    def same(self, name, *operands, attributes=""):
        return self.op(name, operands, [(operands[-1].shape, operands[-1].element)], attributes)

    def region(self, types, build):
        arguments = [Value(next(self.names), tuple(shape), element) for shape, element in types]
        # The region gets the copy: a caller that is about to append the op's result holds the original list.
        outer, pool = self.lines, self.pool
        self.lines, self.pool = [], list(pool)
        results = build(*arguments)
        header = f"^bb0({', '.join(f'{a.name}: {a.type}' for a in arguments)}):"
        lines = [header, *self.lines, f"stablehlo.return {join(results, 'name')} : {join(results, 'type')}"]
        self.lines, self.pool = outer, pool
        return "{\n    " + "\n    ".join(lines) + "\n  }"

    def combiner(self, name, element):
        return self.region([((), element)] * 2, lambda a, b: [self.same(name, a, b) if name else b])

    def constant(self, text, shape=(), element="i32"):
        if is_float(element) and isinstance(text, int):
            text = float(text)
        return self.op("constant", [], [(shape, element)], f"value = dense<{text}> : {tensor(shape, element)}")

    def convert(self, x, element):
        if is_complex(x.element) and not is_complex(element):
            x = self.op(self.random.choice(["real", "imag"]), [x], [(x.shape, COMPLEXES[x.element])])
        return x if x.element == element else self.op("convert", [x], [(x.shape, element)])

    def compare(self, direction, a, b):
        direction = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        return self.op("compare", [a, b], [(a.shape, "i1")], direction)

    def shape(self, rank=None):
        while True:
            shape = [self.random.choice(EXTENTS) for _ in range(self.random.randint(1, 4) if rank is None else rank)]
            if math.prod(shape) <= self.limit:
                return shape

    def element(self):
        if self.random.random() < 0.08 and not self.options.for_xla:
            return self.random.choice(RARE_FLOATS + RARE_INTEGERS)
        return self.random.choice(FLOATS * 2 + INTEGERS + ["i1", *COMPLEXES])

    def input(self, shape, element):
        x = Value(next(self.names), tuple(shape), "f32")
        self.arguments.append(x)
        roll = self.random.random()
        if roll < 0.2:
            special = self.random.choice(SPECIALS[: -1 if self.options.for_xla else None])
            rare = self.compare("GT", x, self.constant(0.9, shape, "f32"))
            x = self.same("select", rare, self.constant(special, shape, "f32"), x)
        if is_complex(element):
            parts = [self.convert(part, COMPLEXES[element]) for part in (x, self.input(shape, "f32"))]
            return self.op("complex", parts, [(shape, element)])
        if roll > 0.8 and element == "f32":
            return x
        scale = 1e10 if is_integer(element) and roll > 0.9 else 4.0
        return self.convert(self.same("multiply", x, self.constant(f"{scale:.1f}", shape, "f32")), element)

    def table(self, shape, element):
        """A constant of small integers."""
        data = struct.pack(f"{math.prod(shape)}f", *self.random.choices(range(-3, 4), k=math.prod(shape)))
        return self.convert(self.constant(f'"0x{data.hex()}"', shape, "f32"), element)

    def pick(self, accept=lambda x: True):
        choices = [x for x in self.pool if accept(x) and math.prod(x.shape)]
        if not choices:
            return self.input(self.shape(), "f32")
        return choices[-1] if self.random.random() < 0.6 else self.random.choice(choices)

    def like(self, shape, element):
        """A value of the given type: an old one, a broadcast or a new input."""
        shape, roll = tuple(shape), self.random.random()
        fitting = [x for x in self.pool if x.shape == shape]
        if fitting and roll < 0.6:
            return self.convert(self.random.choice(fitting), element)
        for x in reversed(self.pool):
            if x.rank < len(shape) and roll < 0.85:
                for dims in itertools.combinations(range(len(shape)), x.rank):
                    if all(n in (1, shape[d]) for n, d in zip(x.shape, dims, strict=True)):
                        x = self.convert(x, element)
                        return self.op(
                            "broadcast_in_dim", [x], [(shape, element)], f"broadcast_dimensions = {array(dims)}"
                        )
        if roll > 0.95 and 0 < math.prod(shape) <= 3000:
            return self.table(shape, element)
        return self.input(shape, element)

    def summable(self, x):
        """Small integers, whose sums are exact in any order."""
        element = x.element if x.element in ("f32", "f64", "f16", "bf16", "i8", "i32", "i64", *COMPLEXES) else "f32"
        x = self.convert(x, "f32")
        x = self.same("clamp", self.constant(-3, (), "f32"), x, self.constant(3, x.shape, "f32"))
        x = self.same("floor", x)
        if is_complex(element):
            x = self.op("complex", [x, self.same("abs", x)], [(x.shape, "complex<f32>")])
        return self.convert(x, element)

    def finite(self, x):
        """Small integers in f32, for methods that spread a NaN each in their own way."""
        return self.convert(self.summable(self.convert(x, "i32")), "f32")

    def iota(self, shape, dim):
        return self.op("iota", [], [(shape, "i32")], f"iota_dimension = {dim} : i64")

    def indices(self, shape, limit):
        """Mostly within [0, limit)."""
        x = self.same("abs", self.like(shape, "f32"))
        x = self.same("multiply", x, self.constant(limit / 5, shape, "f32") if limit % 5 == 0 else x)
        return self.same("subtract", self.convert(x, "i32"), self.constant(1, shape))

    def reducer(self, x):
        """An operand, the name of a combiner for it, and a neutral element."""
        if x.element == "i1":
            name = self.random.choice(["and", "or"])
            return x, name, self.constant("true" if name == "and" else "false", (), "i1")
        if is_integer(x.element) and self.random.random() < 0.4:
            name = self.random.choice(["add", "multiply", "xor", "or"])
            return x, name, self.constant(int(name == "multiply"), (), x.element)
        if is_complex(x.element) or self.random.random() < 0.5:
            x = self.summable(x)
            x = self.convert(x, "f32") if self.options.for_xla and x.element in ("f16", "bf16") else x
            return x, "add", self.constant("(0.0, 0.0)" if is_complex(x.element) else 0, (), x.element)
        name = self.random.choice(["maximum", "minimum"])
        x = x if x.element in ("f32", "f64", "f16", "bf16", "i32", "i64", "ui8") else self.convert(x, "f32")
        infinity = self.constant("0xFF800000" if name == "maximum" else "0x7F800000", (), "f32")
        return x, name, self.convert(infinity, x.element)
