#!/usr/bin/env python3
"""Time mhlo-fusion and lhlo-fusion on large generated functions. Needs mlir-hlo-opt on PATH."""

import argparse
import random
import re
import subprocess
from collections.abc import Callable

TYPE = "tensor<8xf32>"

# For value i: its two operands and whether it may fuse.
SHAPES: dict[str, Callable[[int], tuple[int, int, bool]]] = {
    "chain": lambda i: (i - 1, i - 1, True),
    "fan-out": lambda i: (min(i - 1, 1), 0, True),
    "fan-in": lambda i: (0, 0, False) if i % 2 else (i - 2, i - 1, True),
    "random": lambda i: (random.randrange(max(0, i - 50), i), random.randrange(i), i % 10 != 0),
    "skips": lambda i: (i - 1, i // 2, i % 10 != 0),
}


def generate(shape: str, count: int) -> str:
    random.seed(0)
    lines = [f"func.func @main(%0: {TYPE}) -> {TYPE} {{"]
    for i in range(1, count + 1):
        a, b, fusible = SHAPES[shape](i)
        reverse = f'"mhlo.reverse"(%{a}) {{dimensions = dense<0> : tensor<1xi64>}} : ({TYPE}) -> {TYPE}'
        lines.append(f"%{i} = " + (f"mhlo.add %{a}, %{b} : {TYPE}" if fusible else reverse))
    return "\n".join([*lines, f"return %{count} : {TYPE}", "}"])


def time_pass(program: str, name: str, *flags: str) -> str:
    command = ["mlir-hlo-opt", *flags, "--mlir-timing", "--verify-each=false", "-o", "/dev/null"]
    report = subprocess.run(command, input=program, capture_output=True, text=True, check=True).stderr
    return re.findall(rf"([\d.]+) \([ \d.]+%\)\s+{name}", report)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=50_000)
    count = parser.parse_args().ops
    print("| graph | mhlo-fusion, s | lhlo-fusion, s |\n|---|---|---|")
    for shape in SHAPES:
        program = generate(shape, count)
        on_tensors = time_pass(program, "MhloFusion", "--mhlo-fusion")
        on_buffers = time_pass(program, "LhloFusion", "--hlo-legalize-to-lhlo", "--lhlo-fusion")
        print(f"| {shape} | {on_tensors} | {on_buffers} |", flush=True)


if __name__ == "__main__":
    main()
