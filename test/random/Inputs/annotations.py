"""Exact programs with random values of hlo.fusion and hlo.schedule on their ops."""

import math
import random
import re
from collections import defaultdict

from generate import Program, print_programs

# Ops that are no loop nest, or whose results may have to be in memory.
OPAQUE_OPS = {
    *("while", "if", "case", "func.call", "optimization_barrier", "dynamic_update_slice", "scatter"),
    *("select_and_scatter", "sort", "chlo.top_k", "fft", "cholesky", "triangular_solve", "rng_bit_generator"),
    *("reduce_window", "dynamic_pad", "real_dynamic_slice"),
}
# Ops that may vanish, so that their consumers read their operand.
VIEW_OPS = {"reshape", "reverse", "slice", "transpose", "convert", "concatenate", "pad", "dynamic_slice", "real"}
REDUCING_OPS = {"reduce", "dot_general", "convolution"}
# Ops whose loops are not those of their result, or which have none.
UNTILED_OPS = OPAQUE_OPS | {"constant", "batch_norm_inference"}


class AnnotatedProgram(Program):
    def __init__(self, seed, options):
        super().__init__(seed, options)
        # The ops are those of the same seed without attributes.
        self.attribute_random = random.Random(f"attributes {seed}")
        self.records = []
        self.users = defaultdict(list)

    def op(self, name, operands, results, attributes="", regions=()):
        marker = f"<attributes {len(self.records)}{', ' if attributes else ''}>"
        values = super().op(name, operands, results, marker + attributes, regions)
        result = values if len(results) == 1 else values[0]
        self.records.append((name, operands, result, attributes))
        for operand in operands:
            self.users[operand.name].append((name, result))
        return values

    def find_consumers(self, value):
        """The names of the ops that read `value`, directly or through views."""
        names = set()
        for name, result in self.users[value.name]:
            names |= {name} | (self.find_consumers(result) if name in VIEW_OPS else set())
        return names

    def draw_tile(self, name, operands, result, attributes):
        extents = list(result.shape)
        # The loops of an argmax run in order, and have no tile.
        if name == "reduce" and len(operands) == 2:
            extents += [operands[0].shape[dim] for dim in find_integers(r"dimensions = array<i64:([^>]*)", attributes)]
        elif name == "dot_general":
            dims = find_integers(r"lhs_contracting_dimensions = \[([^]]*)", attributes)
            extents += [operands[0].shape[dim] for dim in dims]
        elif name == "convolution":
            group_count = math.prod(int(count) for count in re.findall(r"group_count = (\d+)", attributes))
            extents += [3] * (result.rank - 1 + (group_count > 1))
        draw = self.attribute_random
        while True:
            tile = [draw.choice([1, 2, 4, 8, 16, 32, 64, draw.randint(1, 70), 5 if n == "?" else n]) for n in extents]
            # What a workgroup can hold.
            if math.prod(tile) <= 1 << 14:
                return tile

    def draw_attributes(self, rate, name, operands, result, attributes):
        draw = self.attribute_random
        shapes = [value.shape for value in (result, *operands)]
        # A scalar op may be in the body of another op.
        if name == "constant" or not any(shapes) or any(0 in shape for shape in shapes):
            return []
        rate *= 4 if name in REDUCING_OPS else 1
        is_tiled = name not in UNTILED_OPS and draw.random() < rate
        drawn = [f"hlo.schedule = {{tile = {self.draw_tile(name, operands, result, attributes)}}}"] if is_tiled else []
        if draw.random() < rate:
            can_inline = not is_tiled and not OPAQUE_OPS & {name, *self.find_consumers(result)}
            drawn.append(f'hlo.fusion = "{draw.choice(["never", "always"]) if can_inline else "never"}"')
        return drawn

    def write(self):
        text = super().write()
        rate = self.attribute_random.choice([0.02, 0.06, 0.15])

        def replace_marker(match):
            drawn = self.draw_attributes(rate, *self.records[int(match[1])])
            return ", ".join(drawn) + match[2] if drawn else ""

        return re.sub(r"<attributes (\d+)(, |)>", replace_marker, text)


def find_integers(pattern, text):
    return [int(word) for word in re.findall(r"\d+", re.search(pattern, text)[1])]


if __name__ == "__main__":
    print_programs(AnnotatedProgram)
