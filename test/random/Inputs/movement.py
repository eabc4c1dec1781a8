"""Families of ops that move elements."""

import math

from builder import EXTENTS, Builder, array


class Movement(Builder):
    def make_broadcast(self):
        x = self.pick(lambda x: x.rank < 4 and math.prod(x.shape) * 4 <= self.limit)
        shape = list(x.shape)
        dim = self.random.randint(0, x.rank)
        shape.insert(dim, self.random.choice([n for n in EXTENTS if n * math.prod(shape) <= self.limit] or [1]))
        dims = [d for d in range(len(shape)) if d != dim]
        return self.op("broadcast_in_dim", [x], [(shape, x.element)], f"broadcast_dimensions = {array(dims)}")

    def make_transpose(self):
        x = self.pick(lambda x: x.rank > 1)
        order = self.random.sample(range(x.rank), x.rank)
        return self.op("transpose", [x], [([x.shape[d] for d in order], x.element)], f"permutation = {array(order)}")

    def make_reshape(self):
        x = self.pick()
        shape, rest = [], math.prod(x.shape)
        for _ in range(self.random.randint(0, 3)):
            shape.append(self.random.choice([n for n in range(1, min(rest, 300) + 1) if rest % n == 0]))
            rest //= shape[-1]
        return self.op("reshape", [x], [([rest, *shape], x.element)])

    def make_reverse(self):
        x = self.pick()
        dims = [d for d in range(x.rank) if self.random.random() < 0.5]
        return self.same("reverse", x, attributes=f"dimensions = {array(dims)}")

    def make_slice(self):
        x = self.pick()
        starts = [self.random.choice([0, 0, 1, n // 2]) for n in x.shape]
        starts = [min(s, n - (self.random.random() < 0.95)) for s, n in zip(starts, x.shape, strict=True)]
        limits = [max(s + 1, n - self.random.choice([0, 0, 1, n // 2])) for s, n in zip(starts, x.shape, strict=True)]
        limits = list(map(min, limits, x.shape))
        strides = [self.random.choice([1, 1, 1, 2, 3, 5]) for _ in x.shape]
        shape = [len(range(*bounds)) for bounds in zip(starts, limits, strides, strict=True)]
        attributes = f"start_indices = {array(starts)}, limit_indices = {array(limits)}, strides = {array(strides)}"
        return self.op("slice", [x], [(shape, x.element)], attributes)

    def make_pad(self):
        x = self.pick(lambda x: math.prod(x.shape) * 3 <= self.limit)
        low, high = ([self.random.choice([0, 0, 1, 3, -(n > 2)]) for n in x.shape] for _ in range(2))
        interior = [self.random.choice([0, 0, 0, 0, 1]) for _ in x.shape]
        shape = [n + a + b + (n - 1) * c for n, a, b, c in zip(x.shape, low, high, interior, strict=True)]
        attributes = f"edge_padding_low = {array(low)}, edge_padding_high = {array(high)}"
        attributes += f", interior_padding = {array(interior)}"
        return self.op("pad", [x, self.like((), x.element)], [(shape, x.element)], attributes)

    def make_concatenate(self):
        x = self.pick(lambda x: x.rank and math.prod(x.shape) <= self.limit)
        dim, parts = self.random.randrange(x.rank), [x]
        for _ in range(self.random.randint(1, 3)):
            shape = [*x.shape[:dim], self.random.choice([x.shape[dim], 0, 1, 2]), *x.shape[dim + 1 :]]
            parts.insert(self.random.randint(0, len(parts)), self.like(shape, x.element))
        shape = [*x.shape[:dim], sum(p.shape[dim] for p in parts), *x.shape[dim + 1 :]]
        return self.op("concatenate", parts, [(shape, x.element)], f"dimension = {dim} : i64")

    def window(self, x):
        sizes = [self.random.choice([n, n, 1, (n + 1) // 2, max(n - 1, 1)]) for n in x.shape]
        return sizes, [self.indices((), n) if self.random.random() < 0.7 else self.constant(1) for n in x.shape]

    def make_dynamic_slice(self):
        x = self.pick(lambda x: x.rank)
        sizes, starts = self.window(x)
        return self.op("dynamic_slice", [x, *starts], [(sizes, x.element)], f"slice_sizes = {array(sizes)}")

    def make_update(self, x=None):
        x = x or self.pick(lambda x: x.rank)
        sizes, starts = self.window(x)
        update = self.like(sizes, x.element)
        if self.random.random() < 0.5:
            origin = starts if self.random.random() < 0.5 else [self.indices((), n) for n in x.shape]
            old = self.op("dynamic_slice", [x, *origin], [(sizes, x.element)], f"slice_sizes = {array(sizes)}")
            update = self.same("add", old, update)
        return self.op("dynamic_update_slice", [x, update, *starts], [(x.shape, x.element)])

    def rows(self, x):
        """An axis, indices along it, the shape of what they select, and the other axes of that."""
        dim = self.random.randrange(x.rank)
        count = min(self.random.choice(EXTENTS), 3 * x.shape[dim])
        shape = [*x.shape[:dim], count, *x.shape[dim + 1 :]]
        return dim, self.indices((count,), x.shape[dim]), shape, [d for d in range(x.rank) if d != dim]

    def make_gather(self):
        x = self.pick(lambda x: x.rank)
        dim, indices, shape, others = self.rows(x)
        numbers = f"offset_dims = {others}, collapsed_slice_dims = [{dim}], start_index_map = [{dim}]"
        sizes = [1 if d == dim else n for d, n in enumerate(x.shape)]
        attributes = f"dimension_numbers = #stablehlo.gather<{numbers}, index_vector_dim = 1>"
        return self.op("gather", [x, indices], [(shape, x.element)], f"{attributes}, slice_sizes = {array(sizes)}")

    def make_scatter(self, x=None):
        x = x or self.pick(lambda x: x.rank)
        dim, indices, shape, others = self.rows(x)
        numbers = f"update_window_dims = {others}, inserted_window_dims = [{dim}]"
        numbers += f", scatter_dims_to_operand_dims = [{dim}], index_vector_dim = 1"
        operands = [x, indices, self.like(shape, x.element)]
        body = self.combiner(self.random.choice(["add", "maximum", None]), x.element)
        attributes = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
        return self.op("scatter", operands, [(x.shape, x.element)], attributes, [body])

    def general_indexing(self, x):
        """Indices, the sizes of a window, the shape of all windows, and gather's six dimension numbers."""
        axes = self.random.sample(range(x.rank), x.rank)
        batching = [axes.pop()] if x.rank > 1 and self.random.random() < 0.4 else []
        indexed = axes[: self.random.randint(1, len(axes))]
        sizes = [1 if d in batching else self.random.choice([1, min(n, 3), n]) for d, n in enumerate(x.shape)]
        sizes = [n if math.prod(sizes) * 8 <= self.limit else 1 for n in sizes]
        collapsed = [d for d in sorted(axes) if sizes[d] == 1 and self.random.random() < 0.7]
        kept = [n for d, n in enumerate(sizes) if d not in collapsed + batching]
        shape = [self.random.choice([1, 2, 7, 17]), *(x.shape[d] for d in batching)]
        indices = self.indices([*shape, len(indexed)], x.shape[indexed[0]])
        vector_dim = len(shape)
        windows = sorted(self.random.sample(range(len(shape) + len(kept)), len(kept)))
        for position, n in zip(windows, kept, strict=True):
            shape.insert(position, n)
        return indices, sizes, shape, [windows, collapsed, batching, [1] * len(batching), indexed, vector_dim]

    def make_general_gather(self):
        x = self.pick(lambda x: x.rank)
        indices, sizes, shape, numbers = self.general_indexing(x)
        attributes = (
            "dimension_numbers = #stablehlo.gather<offset_dims = {}, collapsed_slice_dims = {},"
            " operand_batching_dims = {}, start_indices_batching_dims = {}, start_index_map = {},"
            " index_vector_dim = {}>"
        ).format(*numbers)
        return self.op("gather", [x, indices], [(shape, x.element)], f"{attributes}, slice_sizes = {array(sizes)}")

    def make_general_scatter(self):
        x = self.pick(lambda x: x.rank)
        indices, _, shape, numbers = self.general_indexing(x)
        updates, name, _ = self.reducer(self.like(shape, x.element))
        x = self.convert(self.summable(x), updates.element)
        attributes = (
            "scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = {}, inserted_window_dims = {},"
            " input_batching_dims = {}, scatter_indices_batching_dims = {}, scatter_dims_to_operand_dims = {},"
            " index_vector_dim = {}>"
        ).format(*numbers)
        body = self.combiner(name, x.element)
        return self.op("scatter", [x, indices, updates], [(x.shape, x.element)], attributes, [body])
