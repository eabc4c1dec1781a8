"""Writes seeded random StableHLO programs, on which all pipelines must agree exactly.

Sums may be reordered, so whatever is summed is first rounded to small integers. All else
sees NaN, infinities, subnormals and extreme values.
"""

import argparse
from typing import NamedTuple

from algebra import Algebra
from builder import join
from control import Control
from elementwise import Elementwise
from movement import Movement
from reductions import Reductions


class Options(NamedTuple):
    # The most op families in a program, and about its largest tensor.
    steps: int = 10
    elements: int = 200_000
    # Whether to use what targets round differently.
    functions: bool = True
    # Leaves out subnormals, quantized types, dynamic shapes and the rarest element types.
    for_xla: bool = False
    # Keeps to the families that pass tensors on or update them.
    in_place: bool = False
    # For a sharded program.
    devices: int = 1


class Program(Algebra, Control, Elementwise, Movement, Reductions):
    def step(self):
        makers = [name for name in sorted(dir(self)) if name.startswith("make_")]
        makers += ["make_binary"] * 7 + ["make_unary", "make_reduce", "make_dot", "make_control_flow"] * 2
        if self.options.in_place:
            makers = ["make_update", "make_control_flow"] * 3 + ["make_scatter", "make_row_loop", "make_binary"]
            makers += ["make_call", "make_reshape", "make_slice", "make_reverse", "make_dynamic"]
        self.pool.append(getattr(self, self.random.choice(makers))())

    def write(self):
        self.pool.append(self.input(self.shape(), self.element()))
        for _ in range(self.random.randint(2, self.options.steps)):
            self.step()
        # A result may be another result, or an argument, which shows if that was overwritten.
        count = self.random.randint(0, 2 * len(self.pool) if self.options.in_place else 3)
        results = [self.pool[-1], *self.random.choices(self.pool + self.arguments[:2], k=count)]
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        body = "\n  ".join([*self.lines, f"return {join(results, 'name')} : {join(results, 'type')}"])
        function = f"func.func @{self.name}({arguments}) -> ({join(results, 'type')}) {{\n  {body}\n}}"
        return "\n".join([*self.callees, function, ""])


def print_programs(generator: type) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the seed of the first program")
    parser.add_argument("count", type=int, nargs="?", default=1)
    arguments = parser.parse_args()
    for seed in range(arguments.first, arguments.first + arguments.count):
        print(generator(seed, Options()).write())


if __name__ == "__main__":
    print_programs(Program)
