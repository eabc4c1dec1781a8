"""Families of ops with regions, calls and sizes that only the run knows."""

import math

from builder import Builder, array

NO_DIMENSIONS = "broadcast_dimensions = array<i64>"


class Control(Builder):
    def loop(self, trips, state, step):
        types = [((), "i32"), *((x.shape, x.element) for x in state)]
        test = self.region(types, lambda i, *_: [self.compare("LT", i, trips)])
        body = self.region(types, lambda i, *carried: [self.same("add", i, self.constant(1)), *step(i, *carried)])
        return self.op("while", [self.constant(0), *state], types, regions=[test, body])[1:]

    def next_state(self, state, counter=None):
        """Carries that stay, swap, change in place or are computed anew."""
        self.pool = [*self.pool[-2:], *([counter] if counter else []), *state]
        self.depth += 1
        for _ in range(self.random.randint(0, 4)):
            self.step()
        results = []
        for x in state:
            roll = self.random.random()
            if roll < 0.25:
                results.append(self.random.choice([y for y in state if y.type == x.type]))
            elif roll < 0.55 and x.rank and math.prod(x.shape):
                results.append(self.random.choice([self.make_update, self.make_scatter])(x))
            else:
                other = self.like(x.shape, x.element)
                results.append(other if roll < 0.65 else self.same("add", other, self.shuffled(x)))
        self.depth -= 1
        return results

    def shuffled(self, x):
        dims = [d for d in range(x.rank) if self.random.random() < 0.3]
        return self.same("reverse", x, attributes=f"dimensions = {array(dims)}")

    def make_control_flow(self):
        x = self.pick()
        if self.depth == 2:
            return x
        state = [x, self.like(x.shape, x.element), self.pick()]
        types = [(y.shape, y.element) for y in state]
        # Values that every branch passes on unchanged.
        kept = self.random.randint(0, 2) if self.options.in_place else 0

        def branch():
            return self.region([], lambda: state[:kept] + self.next_state(state)[kept:])

        roll = self.random.random()
        if roll < 0.15:
            branches = [branch() for _ in range(2)]
            results = self.op("if", [self.compare("GT", self.indices((), 3), self.constant(-1))], types, "", branches)
        elif roll < 0.35:
            branches = [branch() for _ in range(self.random.randint(1, 3))]
            results = self.op("case", [self.indices((), 3)], types, regions=branches)
        else:
            trips = self.constant(self.random.randint(0, 5)) if roll < 0.85 else self.indices((), 5)
            trips = self.same("minimum", trips, self.constant(5)) if roll >= 0.85 else trips
            results = self.loop(trips, state, lambda i, *carried: self.next_state(carried, i))
        self.pool += results[1:] + state[:kept]
        return results[0]

    def make_row_loop(self):
        """What JAX makes of a scan: each step reads a row, updates a carry and writes a row."""
        xs = self.pick(lambda x: x.rank and x.shape[0] <= 33)
        if self.depth or xs.shape[0] > 33:
            return xs
        sizes = [1, *xs.shape[1:]]

        def step(i, carry, ys):
            origin = [i, *(self.constant(0) for _ in sizes[1:])]
            source = self.random.choice([xs, ys])
            row = self.op("dynamic_slice", [source, *origin], [(sizes, xs.element)], f"slice_sizes = {array(sizes)}")
            new = self.next_state([carry, row], i)
            return [new[0], self.op("dynamic_update_slice", [ys, new[1], *origin], [(xs.shape, xs.element)])]

        state = [self.like(sizes, xs.element), self.like(xs.shape, xs.element)]
        carry, ys = self.loop(self.constant(xs.shape[0]), state, step)
        self.pool.append(carry)
        return ys

    def make_call(self):
        x = self.pick()
        y = self.like(x.shape, x.element)
        if self.random.random() < 0.3:
            return self.op("optimization_barrier", [x, y], [(x.shape, x.element)] * 2)[0]
        name, pair = f"@{self.name}_{len(self.callees)}", f"tuple<{x.type}, {x.type}>"
        self.callees.append(
            f"func.func private {name}(%a: {x.type}, %b: {x.type}) -> {x.type} {{\n"
            f"  %pair = stablehlo.tuple %a, %b : {pair}\n"
            f"  %part = stablehlo.get_tuple_element %pair[{self.random.randint(0, 1)}] : ({pair}) -> {x.type}\n"
            f"  %sum = stablehlo.add %part, %b : {x.type}\n"
            f"  return %sum : {x.type}\n}}"
        )
        return self.op("func.call", [x, y], [(x.shape, x.element)], f"callee = {name}")

    def make_dynamic(self):
        """Cuts an axis to a length that depends on the input, 0 included, and computes on that."""
        x, name, init = self.reducer(self.pick(lambda x: x.rank))
        if self.options.for_xla:
            return x
        dim, vector = self.random.randrange(x.rank), [x.rank]
        bounds = [self.constant(0), self.indices((), x.shape[dim]), self.constant(x.shape[dim])]
        length = self.op("broadcast_in_dim", [self.same("clamp", *bounds)], [(vector, "i32")], NO_DIMENSIONS)
        on_axis = self.compare("EQ", self.iota(vector, 0), self.constant(dim, vector))
        full, zeros = self.constant(list(x.shape), vector), self.constant(0, vector)
        limits = self.same("select", on_axis, length, full)
        shape = ["?" if d == dim else n for d, n in enumerate(x.shape)]

        def cut(whole):
            operands = [whole, zeros, limits, self.constant(1, vector)]
            return self.op("real_dynamic_slice", operands, [(shape, x.element)])

        def reduce(x, axis):
            results = [([n for d, n in enumerate(shape) if d != axis], x.element)]
            body = self.combiner(name, x.element)
            return self.op("reduce", [x, init], results, f"dimensions = {array([axis])}", [body])

        y, roll = cut(x), self.random.random()
        if roll < 0.25:
            return reduce(self.same("reverse", y, attributes=f"dimensions = {array([dim])}"), dim)
        if roll < 0.5 and x.rank == 2 and name == "add" and x.shape[1 - dim] <= 257 and x.element in ("f32", "f64"):
            numbers = f"lhs_contracting_dimensions = [{dim}], rhs_contracting_dimensions = [{dim}]"
            results = [([x.shape[1 - dim]] * 2, x.element)]
            return self.op("dot_general", [y, y], results, f"dot_dimension_numbers = #stablehlo.dot<{numbers}>")
        axis = self.random.randrange(x.rank)
        kept = f"broadcast_dimensions = {array([d for d in range(x.rank) if d != axis])}"
        total = self.op("dynamic_broadcast_in_dim", [reduce(y, axis), limits], [(shape, x.element)], kept)
        y = self.same("add", self.same("add", y, total), cut(self.like(x.shape, x.element)))
        missing = self.same("subtract", full, limits)
        return self.op("dynamic_pad", [y, init, missing, zeros, zeros], [(x.shape, x.element)])

    def make_empty(self):
        """Passes a tensor without elements through ops that give some back."""
        x, name, init = self.reducer(self.pick(lambda x: x.rank))
        dim = self.random.randrange(x.rank)
        shape = [0 if d == dim else n for d, n in enumerate(x.shape)]
        bounds = f"start_indices = {array([0] * x.rank)}, limit_indices = {array(shape)}"
        empty = self.op("slice", [x], [(shape, x.element)], f"{bounds}, strides = {array([1] * x.rank)}")
        empty = self.same("add", empty, self.like(shape, x.element))
        self.pool.append(empty)
        if self.random.random() < 0.5:
            return self.op("concatenate", [empty, x, empty], [(x.shape, x.element)], f"dimension = {dim} : i64")
        results = [(shape[:dim] + shape[dim + 1 :], x.element)]
        return self.op(
            "reduce", [empty, init], results, f"dimensions = {array([dim])}", [self.combiner(name, x.element)]
        )
