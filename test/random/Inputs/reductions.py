"""Families of ops that combine or order the elements along an axis."""

import math

from builder import EXTENTS, Builder, array


class Reductions(Builder):
    def make_reduce(self):
        x, name, init = self.reducer(self.pick(lambda x: x.rank))
        dims = sorted(self.random.sample(range(x.rank), self.random.choice([1, self.random.randint(1, x.rank)])))
        shape = [n for d, n in enumerate(x.shape) if d not in dims]
        body = self.combiner(name, x.element)
        total = self.op("reduce", [x, init], [(shape, x.element)], f"dimensions = {array(dims)}", [body])
        if self.random.random() < 0.5:
            return total
        kept = f"broadcast_dimensions = {array([d for d in range(x.rank) if d not in dims])}"
        return self.same("add", x, self.op("broadcast_in_dim", [total], [(x.shape, x.element)], kept))

    def make_argmax(self):
        x = self.summable(self.convert(self.pick(lambda x: x.rank), "i32"))
        dim = self.random.randrange(x.rank)
        positions = self.iota(x.shape, dim)

        def better(a, i, b, j):
            wins = self.same(
                "or", self.compare("GT", a, b), self.same("and", self.compare("EQ", a, b), self.compare("LT", i, j))
            )
            return [self.same("select", wins, a, b), self.same("select", wins, i, j)]

        operands = [x, positions, self.constant(-9), self.constant(0)]
        results = [(x.shape[:dim] + x.shape[dim + 1 :], "i32")] * 2
        body = self.region([((), "i32")] * 4, better)
        return self.op("reduce", operands, results, f"dimensions = {array([dim])}", [body])[1]

    def reduce_window(self, x, name, init, sizes, strides, padding):
        shape = [
            max((n + a + b - size) // stride + 1, 0)
            for n, size, stride, (a, b) in zip(x.shape, sizes, strides, padding, strict=True)
        ]
        attributes = f"window_dimensions = {array(sizes)}, window_strides = {array(strides)}"
        attributes += f", padding = dense<{padding}> : tensor<{x.rank}x2xi64>"
        body = self.combiner(name, x.element)
        return self.op("reduce_window", [x, init], [(shape, x.element)], attributes, [body]), attributes

    def make_pool(self):
        x, name, init = self.reducer(self.pick(lambda x: x.rank))
        sizes, strides = ([self.random.choice([1, 1, 2, 3]) for _ in x.shape] for _ in range(2))
        padding = [[self.random.randrange(n), self.random.randrange(n)] for n in sizes]
        pooled, window = self.reduce_window(x, name, init, sizes, strides, padding)
        if x.element != "f32" or self.random.random() < 0.6:
            return pooled
        select = self.region([((), "f32")] * 2, lambda a, b: [self.compare("GE", a, b)])
        operands = [x, self.summable(pooled), self.constant(0, (), "f32")]
        return self.op(
            "select_and_scatter", operands, [(x.shape, "f32")], window, [select, self.combiner("add", "f32")]
        )

    def make_scan(self):
        x, name, init = self.reducer(self.pick(lambda x: x.rank and max(x.shape) <= 1000))
        # Only a long axis is scanned within vectors.
        dim = self.random.choice([self.random.randrange(x.rank), x.shape.index(max(x.shape))])
        sizes = [n if d == dim else 1 for d, n in enumerate(x.shape)]
        direction = self.random.choice([1, -1])
        return self.reduce_window(x, name, init, sizes, [1] * x.rank, [[n - 1, 0][::direction] for n in sizes])[0]

    def make_sort(self):
        keys = self.convert(self.pick(lambda x: x.rank and math.prod(x.shape) <= 5000), "i32")
        values = self.like(keys.shape, self.element())
        direction = self.random.choice(["LT", "GT"])
        types = [((), keys.element)] * 2 + [((), values.element)] * 2
        body = self.region(types, lambda a, b, *_: [self.compare(direction, a, b)])
        attributes = f"dimension = {self.random.randrange(keys.rank)} : i64, is_stable = true"
        results = [(x.shape, x.element) for x in (keys, values)]
        return self.op("sort", [keys, values], results, attributes, [body])[1]

    def make_dilated_pool(self):
        x, name, init = self.reducer(self.pick(lambda x: x.rank and math.prod(x.shape) * 2**x.rank <= self.limit))
        sizes, strides, spread, dilation = ([self.random.choice([1, 1, 2]) for _ in x.shape] for _ in range(4))
        padding = [[self.random.randint(0, 2), self.random.randint(1, 2)] for _ in x.shape]
        shape = [
            max(((x.shape[d] - 1) * spread[d] + sum(padding[d]) - (sizes[d] - 1) * dilation[d]) // strides[d] + 1, 0)
            for d in range(x.rank)
        ]
        attributes = f"window_dimensions = {array(sizes)}, window_strides = {array(strides)}"
        attributes += f", base_dilations = {array(spread)}, window_dilations = {array(dilation)}"
        attributes += f", padding = dense<{padding}> : tensor<{x.rank}x2xi64>"
        return self.op("reduce_window", [x, init], [(shape, x.element)], attributes, [self.combiner(name, x.element)])

    def make_top_k(self):
        x = self.finite(self.pick(lambda x: x.rank and math.prod(x.shape) <= 20000))
        x = self.convert(x, self.random.choice(["f32", "f32", "bf16", "i32"]))
        k = self.random.choice([n for n in EXTENTS if n <= x.shape[-1]])
        results = [([*x.shape[:-1], k], element) for element in (x.element, "i32")]
        return self.random.choice(self.op("chlo.top_k", [x], results, f"k = {k} : i64"))

    def make_float_sort(self):
        x = self.pick(lambda x: x.rank and math.prod(x.shape) <= 20000)
        x = self.convert(x, self.random.choice(["f32", "f32", "f64", "f16"]))
        x = self.same("select", self.compare("EQ", x, x), x, self.constant(1, x.shape, x.element))
        direction, dim = self.random.choice(["LT", "GT"]), self.random.randrange(x.rank)
        types = [((), x.element)] * 2 + [((), "i32")] * 2
        body = self.region(types, lambda a, b, *_: [self.compare(direction, a, b)])
        results = [(x.shape, x.element), (x.shape, "i32")]
        attributes = f"dimension = {dim} : i64, is_stable = true"
        return self.random.choice(self.op("sort", [x, self.iota(x.shape, dim)], results, attributes, [body]))
