"""Programs that reduce, scan or contract a long axis of inexact values, and compare with the same in f64.

The values are positive, so no sum cancels and the error of a running total grows with its length.
"""

import math
from collections.abc import Callable

from builder import Value, array, join
from checked import CheckedProgram, get_real_type

ELEMENTS = ["f32"] * 4 + ["complex<f32>"] * 2 + ["f16", "bf16", "bf16"]
# The largest relative error, in epsilons of the element type. XLA:CPU reaches 3 in f32, 70 in a dot, and 5.5 in
# narrow types; a running total reaches hundreds.
ERROR_LIMITS = {"f32": 16.0, "f16": 6.0, "bf16": 6.0}
F32_DOT_ERROR_LIMIT = 70.0
# A window of several operands takes quadratic time.
MAX_WINDOW_LENGTH = 3000

Combiner = Callable[..., list[Value]]


class AccumulationProgram(CheckedProgram):
    def choose_shape(self, max_length: float = math.inf) -> tuple[list[int], int]:
        """A shape, and the index of its long axis."""
        shape = self.random.choice([[], [], [1], [2], [3], [17], [2, 3]])
        length = int(min(self.options.elements // math.prod(shape), max_length))
        axis = self.random.randint(0, len(shape))
        return [*shape[:axis], self.random.randint(length // 4, length), *shape[axis:]], axis

    def add_terms(self, shape: list[int], center: float) -> Value:
        # Nearly equal terms round the same way at every step.
        return self.add_uniform(shape, self.element_type, center, center * self.random.choice([0.5, 0.01]))

    def hide_sizes(self, x: Value, axes: list[int]) -> Value:
        """For a dynamic program, `x` with sizes along `axes` that are known only at run time."""
        if not self.is_dynamic:
            return x
        vector = [x.rank]
        bounds = [self.constant(0, vector), self.hide_integers(list(x.shape), vector), self.constant(1, vector)]
        shape = ["?" if axis in axes else size for axis, size in enumerate(x.shape)]
        return self.op("real_dynamic_slice", [x, *bounds], [(shape, x.element)])

    def hide_integers(self, values: list, shape: list[int]) -> Value:
        # An argument is within [-1, 1), so half of it truncates to 0.
        return self.same("add", self.constant(values, shape), self.add_uniform(shape, "i32", 0, 0.5))

    def add_pairs(self, *values: Value) -> list[Value]:
        count = len(values) // 2
        return [self.same("add", a, b) for a, b in zip(values[:count], values[count:], strict=True)]

    def add_exponentials(self, a: Value, b: Value) -> list[Value]:
        """log(exp(a) + exp(b)), written so that minus infinity is neutral."""
        difference = self.same("subtract", a, b)
        correction = self.same(
            "log_plus_one", self.same("exponential", self.same("negate", self.same("abs", difference)))
        )
        total = self.same("add", self.same("maximum", a, b), correction)
        return [self.same("select", self.compare("NE", difference, difference), self.same("add", a, b), total)]

    def accumulate(self, name: str, operands: list[Value], shape: list, attributes: str, combine: Combiner) -> list:
        types = [((), x.element) for x in operands]
        inits = [self.build_neutral(x.element, combine) for x in operands]
        results = [(shape, x.element) for x in operands]
        totals = self.op(name, operands + inits, results, attributes, [self.region(types * 2, combine)])
        return totals if len(operands) > 1 else [totals]

    def build_neutral(self, element: str, combine: Combiner) -> Value:
        if combine == self.add_pairs:
            return self.splat(0, [], element)
        return self.constant({"f32": "0xFF800000", "f16": "0xFC00", "bf16": "0xFF80"}[element], (), element)

    def reduce(self, operands: list[Value], axes: list[int], combine: Combiner) -> list[Value]:
        shape = [size for axis, size in enumerate(operands[0].shape) if axis not in axes]
        return self.accumulate("reduce", operands, shape, f"dimensions = {array(axes)}", combine)

    def scan(self, operands: list[Value], sizes: list[int], padding: list, combine: Combiner) -> list[Value]:
        shape, rank = operands[0].shape, operands[0].rank
        if not self.is_dynamic:
            attributes = f"window_dimensions = {array(sizes)}, padding = dense<{padding}> : tensor<{rank}x2xi64>"
            return self.accumulate("reduce_window", operands, shape, attributes, combine)

        # As JAX exports it: the sizes are operands, and the body is a function.
        types = [((), x.element) for x in operands]
        header, body = self.region(types * 2, combine).removeprefix("{\n    ^bb0").split(":\n", 1)
        inits = [self.build_neutral(x.element, combine) for x in operands]
        callee = f"@{self.name}_{len(self.callees)}"
        body = body.replace("stablehlo.return", "return")
        self.callees.append(f"func.func private {callee}{header} -> ({join(inits, 'type')}) {{\n{body}")

        def build_vector(numbers: list[int]) -> Value:
            """Each entry is a scalar of its own, so the compiler sees which are constants."""
            axis = shape.index("?")
            length = self.op("get_dimension_size", operands[:1], [((), "i32")], f"dimension = {axis} : i64")
            entries = [
                self.same("add", length, self.constant(number - sizes[axis])) if number > 1 else self.constant(number)
                for number in numbers
            ]
            entries = [self.op("reshape", [entry], [([1], "i32")]) for entry in entries]
            return self.op("concatenate", entries, [([len(numbers)], "i32")], "dimension = 0 : i64")

        flat_padding = build_vector([number for pair in padding for number in pair])
        window = [build_vector(sizes), *[self.constant(1, [rank])] * 3]
        window.append(self.op("reshape", [flat_padding], [([rank, 2], "i32")]))
        attributes = f'call_target_name = "stablehlo.dynamic_reduce_window", called_computations = [{callee}]'
        totals = self.op("custom_call", operands + inits + window, [(shape, x.element) for x in operands], attributes)
        return totals if len(operands) > 1 else [totals]

    def check_totals(
        self, compute: Callable[[list[Value], Combiner], list[Value]], shape: list[int], axes: list[int]
    ) -> list[Value]:
        """`compute` combines operands of `shape`, whose `axes` may be dynamic."""
        if self.body == "logaddexp":
            x = self.hide_sizes(self.add_terms(shape, 1.0), axes)
            actual = compute([x], self.add_exponentials)
            expected = [self.same("log", *compute([self.same("exponential", self.widen(x))], self.add_pairs))]
        else:
            # The totals stay within the range of f16.
            center = min(0.1, 1e4 / math.prod(shape))
            operands = [self.hide_sizes(self.add_terms(shape, center), axes) for _ in range(1 + (self.body == "pair"))]
            actual = compute(operands, self.add_pairs)
            expected = [compute([self.widen(x)], self.add_pairs)[0] for x in operands]
        return [self.compute_error(a, e, e) for a, e in zip(actual, expected, strict=True)]

    def check_reduce(self) -> list[Value]:
        shape, axis = self.choose_shape()
        axes = [axis]
        if self.random.random() < 0.4:
            width = self.random.choice([3, 100, math.isqrt(shape[axis])])
            shape[axis : axis + 1], axes = [shape[axis] // width, width], [axis, axis + 1]
        return self.check_totals(lambda operands, combine: self.reduce(operands, axes, combine), shape, axes)

    def check_scan(self) -> list[Value]:
        shape, axis = self.choose_shape(MAX_WINDOW_LENGTH if self.body == "pair" else math.inf)
        sizes = [size if index == axis else 1 for index, size in enumerate(shape)]
        direction = self.random.choice([1, -1])
        padding = [[size - 1, 0][::direction] for size in sizes]
        return self.check_totals(lambda operands, combine: self.scan(operands, sizes, padding, combine), shape, [axis])

    def check_dot(self) -> list[Value]:
        (lhs_shape, lhs_axis), columns = self.choose_shape(), self.random.choice([[], [], [3], [9]])
        depth = lhs_shape[lhs_axis] = min(lhs_shape[lhs_axis], self.options.elements // math.prod(columns))
        rhs_axis = self.random.randint(0, len(columns))
        rhs_shape = [*columns[:rhs_axis], depth, *columns[rhs_axis:]]
        lhs = self.hide_sizes(self.add_terms(lhs_shape, 0.03), [lhs_axis])
        rhs = self.hide_sizes(self.add_terms(rhs_shape, 0.07), [rhs_axis])
        shape = [*lhs_shape[:lhs_axis], *lhs_shape[lhs_axis + 1 :], *columns]
        numbers = f"lhs_contracting_dimensions = [{lhs_axis}], rhs_contracting_dimensions = [{rhs_axis}]"
        actual, expected = (
            self.op(
                "dot_general", pair, [(shape, pair[0].element)], f"dot_dimension_numbers = #stablehlo.dot<{numbers}>"
            )
            for pair in ([lhs, rhs], [self.widen(lhs), self.widen(rhs)])
        )
        return [self.compute_error(actual, expected, expected)]

    def write(self) -> str:
        kind = self.random.choice(["reduce", "scan", "dot"])
        self.element_type = self.random.choice(ELEMENTS)
        self.is_dynamic = self.random.random() < 0.4 and not self.options.for_xla
        real_type = get_real_type(self.element_type)
        bodies = ["add", "add", "pair"] + ["logaddexp"] * (real_type == self.element_type)
        self.body = "add" if kind == "dot" else self.random.choice(bodies)
        errors = getattr(self, f"check_{kind}")()
        description = f"{'dynamic' if self.is_dynamic else 'static'} {kind}, {self.body}, {self.element_type}"
        limit = F32_DOT_ERROR_LIMIT if (kind, real_type) == ("dot", "f32") else ERROR_LIMITS[real_type]
        return self.format_function(description, errors, limit)
