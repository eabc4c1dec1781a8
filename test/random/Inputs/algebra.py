"""Families of products, solvers and transforms."""

import math

from builder import EXTENTS, Builder, array


class Algebra(Builder):
    def make_dot(self):
        x = self.summable(self.pick(lambda x: x.rank))
        order = self.random.sample(range(x.rank), x.rank)
        summed = [order.pop() for _ in range(self.random.randint(1, min(x.rank, 2)))]
        batch = [order.pop()] if order and self.random.random() < 0.4 else []
        free = [x.shape[d] for d in sorted(order)]
        room = min(self.limit // math.prod(x.shape[d] for d in batch + order), 100 * self.limit // math.prod(x.shape))
        columns = self.random.choice([n for n in EXTENTS if n <= room] or [1])
        axes = self.random.sample([*summed, *batch, None], len(summed) + len(batch) + 1)
        sizes = [columns if d is None else x.shape[d] for d in axes]
        if math.prod(sizes) <= 20000 and self.random.random() < 0.25:
            y = self.table(sizes, x.element)
        else:
            y = self.convert(self.summable(self.like(sizes, "f32")), x.element)
        numbers = f"lhs_batching_dimensions = {batch}, rhs_batching_dimensions = {[axes.index(d) for d in batch]}"
        numbers += f", lhs_contracting_dimensions = {summed}"
        numbers += f", rhs_contracting_dimensions = {[axes.index(d) for d in summed]}"
        shape = [*(x.shape[d] for d in batch), *free, columns]
        element = "i32" if x.element == "i8" else x.element
        return self.op("dot_general", [x, y], [(shape, element)], f"dot_dimension_numbers = #stablehlo.dot<{numbers}>")

    def make_convolution(self):
        x = self.pick(lambda x: x.rank in (3, 4))
        x = self.summable(self.convert(x if x.rank in (3, 4) else self.input(self.shape(4), "f32"), "f32"))
        spatial = list(range(x.rank - 2))
        layouts = [self.random.sample([*spatial, *roles], x.rank) for roles in ("bf", "io", "bf")]
        size = dict(zip(layouts[0], x.shape, strict=True))
        groups = self.random.choice([g for g in (1, 1, 1, 2, 3, size["f"]) if size["f"] % g == 0 and g <= 64])
        batches = self.random.choice([g for g in (1, 1, 1, 2, 3) if size["b"] % g == 0 and (g == 1 or groups == 1)])
        outputs = groups * batches * self.random.choice([n for n in EXTENTS if n * groups * batches <= 130])
        taps, strides, spread, dilation = (
            [self.random.choice(choices) for _ in spatial] for choices in ([1, 2, 3, 3, 4], *[[1, 1, 1, 2]] * 3)
        )
        padding = [[self.random.randint(0, n), self.random.randint(-1, n)] for n in taps]
        result = {"b": size["b"] // batches, "f": outputs}
        for d in spatial:
            span = (size[d] - 1) * spread[d] + sum(padding[d]) - (taps[d] - 1) * dilation[d]
            result[d] = max(span // strides[d] + 1, 0)
        if math.prod(result.values()) > 4 * self.limit:
            return x
        kernel = {"i": size["f"] // groups, "o": outputs, **dict(enumerate(taps))}
        sizes = [kernel[role] for role in layouts[1]]
        is_constant = math.prod(sizes) <= 20000 and self.random.random() < 0.25
        # Zeros that are never multiplied by would make no NaN.
        w = self.table(sizes, "f32") if is_constant else self.finite(self.input(sizes, "f32"))
        numbers = "{}x{}->{}".format(*(str(layout).replace("'", "") for layout in layouts))
        attributes = f"dimension_numbers = #stablehlo.conv<{numbers}>, window_strides = {array(strides)}"
        attributes += f", lhs_dilation = {array(spread)}, rhs_dilation = {array(dilation)}"
        attributes += f", padding = dense<{padding}> : tensor<{len(spatial)}x2xi64>"
        attributes += f", feature_group_count = {groups} : i64, batch_group_count = {batches} : i64"
        if self.random.random() < 0.2:
            flips = ", ".join(self.random.choice(["true", "false"]) for _ in spatial)
            attributes += f", window_reversal = array<i1: {flips}>"
        return self.op("convolution", [x, w], [([result[role] for role in layouts[2]], "f32")], attributes)

    def product(self, a, b, dim):
        numbers = f"lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [{dim}]"
        results = [([a.shape[0], b.shape[1 - dim]], "f32")]
        return self.op("dot_general", [a, b], results, f"dot_dimension_numbers = #stablehlo.dot<{numbers}>")

    def make_solve(self):
        """Factors L L' and solves L X = L B, for a unit triangle L of small integers."""
        b = self.pick(lambda x: x.rank == 2 and x.shape[0] <= 9)
        b = self.finite(b if b.rank == 2 and b.shape[0] <= 9 else self.input([5, 17], "f32"))
        square = [b.shape[0]] * 2
        row, column = self.iota(square, 0), self.iota(square, 1)
        below, unit = self.compare("GT", row, column), self.convert(self.compare("EQ", row, column), "f32")
        factor = self.same("select", below, self.same("sign", self.finite(self.like(square, "f32"))), unit)
        found = self.same("cholesky", self.product(factor, factor, 1), attributes="lower = true")
        attributes = "left_side = true, lower = true, unit_diagonal = false"
        attributes += ", transpose_a = #stablehlo<transpose NO_TRANSPOSE>"
        x = self.same("triangular_solve", found, self.product(factor, b, 0), attributes=attributes)
        return self.convert(self.convert(self.same("round_nearest_even", x), "i32"), "f32")

    def make_fft(self):
        """A circular convolution, whose results are integers."""
        x = self.pick(lambda x: x.rank and math.prod(x.shape) <= 3000)
        x = self.finite(x if math.prod(x.shape) <= 3000 else self.input([3, 20], "f32"))
        lengths = array(x.shape[-self.random.randint(1, min(x.rank, 3)) :])

        def transform(kind, x, shape, element):
            attributes = f"fft_type = #stablehlo<fft_type {kind}>, fft_length = {lengths}"
            return self.op("fft", [x], [(shape, element)], attributes)

        y, spectrum = self.finite(self.like(x.shape, "f32")), "complex<f64>"
        forward, element, shape = self.random.choice(
            [("FFT", spectrum, x.shape), ("RFFT", "f64", [*x.shape[:-1], x.shape[-1] // 2 + 1])]
        )
        spectra = [transform(forward, self.convert(v, element), shape, spectrum) for v in (x, y)]
        z = transform("I" + forward, self.same("multiply", *spectra), x.shape, element)
        z = self.op("real", [z], [(x.shape, "f64")])
        return self.convert(self.same("round_nearest_even", z), "i32")
