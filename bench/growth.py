"""Measure how compile time and memory grow with a function's ops and with its constants."""

import argparse
import os
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

T, ROW, SCALAR = "tensor<64x64xf32>", "tensor<64xf32>", "tensor<f32>"
ARITHMETIC = ["add", "multiply", "subtract", "maximum"]


def arithmetic(i: int, other: str) -> Iterator[str]:
    yield f"%{i} = stablehlo.{random.choice(ARITHMETIC)} %{i - 1}, {other} : {T}"


def chain(i: int) -> Iterator[str]:
    return arithmetic(i, f"%{random.randrange(max(0, i - 6), i)}")


def fan(i: int) -> Iterator[str]:
    return arithmetic(i, "%w")


def tangle(i: int) -> Iterator[str]:
    """Values that live long, as those of a gradient's forward pass do."""
    return arithmetic(i, f"%{random.randrange(i)}")


def layers(i: int) -> Iterator[str]:
    """Each has a scale of its own, so no two kernels are alike."""
    yield f"%d{i} = stablehlo.dot_general %{i - 1}, %w, contracting_dims = [1] x [0] : ({T}, {T}) -> {T}"
    yield f"%c{i} = stablehlo.constant dense<{1 + i / 4096}> : {T}"
    yield f"%m{i} = stablehlo.multiply %d{i}, %c{i} : {T}"
    yield f"%e{i} = stablehlo.exponential %m{i} : {T}"
    sum_rows = "applies stablehlo.add across dimensions = [1]"
    yield f"%s{i} = stablehlo.reduce(%e{i} init: %zero) {sum_rows} : ({T}, {SCALAR}) -> {ROW}"
    yield f"%b{i} = stablehlo.broadcast_in_dim %s{i}, dims = [0] : ({ROW}) -> {T}"
    yield f"%p{i} = stablehlo.divide %e{i}, %b{i} : {T}"
    yield f"%t{i} = stablehlo.transpose %p{i}, dims = [1, 0] : ({T}) -> {T}"
    yield f"%{i} = stablehlo.add %t{i}, %{i // 2} : {T}"


def updates(i: int) -> Iterator[str]:
    """An unrolled scan, which writes a row at each step."""
    row, index, at = "tensor<1x64xf32>", "tensor<i32>", random.randrange(64)
    yield f"%r{i} = stablehlo.slice %{i - 1} [{at}:{at + 1}, 0:64] : ({T}) -> {row}"
    yield f"%n{i} = stablehlo.multiply %r{i}, %r{i} : {row}"
    yield f"%i{i} = stablehlo.constant dense<{i % 64}> : {index}"
    types = f"({T}, {row}, {index}, {index}) -> {T}"
    yield f"%{i} = stablehlo.dynamic_update_slice %{i - 1}, %n{i}, %i{i}, %origin : {types}"


def loops(i: int) -> Iterator[str]:
    index = "tensor<i32>"
    yield f"%n{i}, %{i} = stablehlo.while(%i = %origin, %x = %{i - 1}) : {index}, {T} cond {{"
    yield f"%end = stablehlo.constant dense<{i + 20}> : {index}"
    yield f"%more = stablehlo.compare LT, %i, %end : ({index}, {index}) -> tensor<i1>"
    yield "stablehlo.return %more : tensor<i1> } do {"
    yield f"%one = stablehlo.constant dense<1> : {index}"
    yield f"%j = stablehlo.add %i, %one : {index}"
    yield f"%y = stablehlo.multiply %x, %w : {T}"
    yield f"stablehlo.return %j, %y : {index}, {T} }}"


def outputs(i: int) -> Iterator[str]:
    """An optimizer's step: each value is a result."""
    yield f"%c{i} = stablehlo.constant dense<{1 + i / 4096}> : {T}"
    yield f"%m{i} = stablehlo.multiply %w, %c{i} : {T}"
    yield f"%a{i} = stablehlo.abs %m{i} : {T}"
    yield f"%{i} = stablehlo.subtract %0, %a{i} : {T}"


def dynamic(i: int) -> Iterator[str]:
    """The tangle for any number of rows, so each buffer is allocated at run time."""
    return tangle(i)


def repeated(i: int) -> Iterator[str]:
    """The updates, as the body of one loop."""
    return updates(i)


def shuffles(i: int) -> Iterator[str]:
    """Channel shuffles whose extents have no common factor, so that no division in the subscripts cancels."""
    part, split, swapped = "tensor<63x55xf32>", "tensor<15x77x3xf32>", "tensor<3x15x77xf32>"
    yield f"%s{i} = stablehlo.slice %{i - 1} [0:63, 0:55] : ({T}) -> {part}"
    yield f"%r{i} = stablehlo.reshape %s{i} : ({part}) -> {split}"
    yield f"%t{i} = stablehlo.transpose %r{i}, dims = [2, 0, 1] : ({split}) -> {swapped}"
    yield f"%j{i} = stablehlo.reshape %t{i} : ({swapped}) -> {part}"
    padding = "low = [0, 0], high = [1, 9], interior = [0, 0]"
    yield f"%{i} = stablehlo.pad %j{i}, %zero, {padding} : ({part}, {SCALAR}) -> {T}"


def shifts(i: int) -> Iterator[str]:
    """A pad that moves the rows or the columns by one, and a reverse."""
    low, high = ([1, 0], [-1, 0]) if i % 2 else ([0, 1], [0, -1])
    padding = f"low = {low}, high = {high}, interior = [0, 0]"
    yield f"%p{i} = stablehlo.pad %{i - 1}, %zero, {padding} : ({T}, {SCALAR}) -> {T}"
    yield f"%r{i} = stablehlo.reverse %p{i}, dims = [{i % 2}] : {T}"
    yield f"%{i} = stablehlo.add %r{i}, %w : {T}"


def rolls(i: int) -> Iterator[str]:
    split = random.randrange(1, 64)
    top, bottom = f"tensor<{split}x64xf32>", f"tensor<{64 - split}x64xf32>"
    yield f"%a{i} = stablehlo.slice %{i - 1} [0:{split}, 0:64] : ({T}) -> {top}"
    yield f"%b{i} = stablehlo.slice %{i - 1} [{split}:64, 0:64] : ({T}) -> {bottom}"
    yield f"%c{i} = stablehlo.concatenate %b{i}, %a{i}, dim = 0 : ({bottom}, {top}) -> {T}"
    yield f"%{i} = stablehlo.transpose %c{i}, dims = [1, 0] : ({T}) -> {T}"


def gathers(i: int) -> Iterator[str]:
    indices = "tensor<64x1xi32>"
    numbers = "offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1"
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>, slice_sizes = array<i64: 1, 64>"
    yield f"%i{i} = stablehlo.constant dense<{[[row] for row in random.sample(range(64), 64)]}> : {indices}"
    yield f'%g{i} = "stablehlo.gather"(%{i - 1}, %i{i}) {{{attributes}}} : ({T}, {indices}) -> {T}'
    yield f"%{i} = stablehlo.transpose %g{i}, dims = [1, 0] : ({T}) -> {T}"


def pads(i: int) -> Iterator[str]:
    """A sum of padded rows, which is the gradient of taking them one by one."""
    row, index = "tensor<1x64xf32>", i % 64
    padding = f"low = [{index}, 0], high = [{63 - index}, 0], interior = [0, 0]"
    yield f"%s{i} = stablehlo.slice %w [{63 - index}:{64 - index}, 0:64] : ({T}) -> {row}"
    yield f"%c{i} = stablehlo.constant dense<{1 + i / 4096}> : {row}"
    yield f"%m{i} = stablehlo.multiply %s{i}, %c{i} : {row}"
    yield f"%p{i} = stablehlo.pad %m{i}, %zero, {padding} : ({row}, {SCALAR}) -> {T}"
    yield f"%{i} = stablehlo.add %{i - 1}, %p{i} : {T}"


def stack(i: int) -> Iterator[str]:
    """Rows that are computed one by one, and concatenated 16 at a time as in jnp.stack."""
    row = "tensor<1x64xf32>"
    yield f"%s{i} = stablehlo.slice %0 [{i % 64}:{i % 64 + 1}, 0:64] : ({T}) -> {row}"
    yield f"%c{i} = stablehlo.constant dense<{1 + i / 4096}> : {row}"
    yield f"%{i} = stablehlo.multiply %s{i}, %c{i} : {row}"


def wide(i: int) -> Iterator[str]:
    """The stack as one concatenation."""
    return stack(i)


Step = Callable[[int], Iterator[str]]
GRAPHS: dict[str, Step] = {
    step.__name__: step
    for step in (
        *(chain, fan, tangle, layers, updates, loops, outputs, dynamic, repeated),
        *(shuffles, shifts, rolls, gathers, pads, stack, wide),
    )
}


def concatenate_rows(lines: list[str], row_count: int, operand_count: int) -> str:
    """Appends a tree of concatenations of %1 to %{row_count} to `lines`, and returns its root."""
    parts = [(f"%{i}", 1) for i in range(1, row_count + 1)]
    while len(parts) > 1:
        groups, parts = [parts[i : i + operand_count] for i in range(0, len(parts), operand_count)], []
        for group in groups:
            names, sizes = zip(*group, strict=True)
            parts.append((f"%j{len(lines)}", sum(sizes)))
            types = f"({', '.join(f'tensor<{size}x64xf32>' for size in sizes)}) -> tensor<{sum(sizes)}x64xf32>"
            lines.append(f"{parts[-1][0]} = stablehlo.concatenate {', '.join(names)}, dim = 0 : {types}")
    return parts[0][0]


def repeat(body: list[str], result: str) -> list[str]:
    index = "tensor<i32>"
    return [
        f"%one = stablehlo.constant dense<1> : {index}",
        f"%end, %last = stablehlo.while(%t = %one, %0 = %first) : {index}, {T} cond {{",
        f"%limit = stablehlo.constant dense<100> : {index}",
        f"%more = stablehlo.compare LT, %t, %limit : ({index}, {index}) -> tensor<i1>",
        "stablehlo.return %more : tensor<i1> } do {",
        *body,
        f"%next = stablehlo.add %t, %one : {index}",
        f"stablehlo.return %next, {result} : {index}, {T} }}",
    ]


def write_function(path: Path, step: Step, ops: int) -> None:
    random.seed(0)
    lines = [f"%zero = stablehlo.constant dense<0.0> : {SCALAR}", "%origin = stablehlo.constant dense<0> : tensor<i32>"]
    count = 0
    while len(lines) < ops:
        count += 1
        lines += step(count)
    results = [f"%{i}" for i in range(1 if step is outputs else count, count + 1)]
    types = ", ".join([T] * len(results))
    if step in (stack, wide):
        results, types = [concatenate_rows(lines, count, 16 if step is stack else count)], f"tensor<{count}x64xf32>"
    if step is repeated:
        lines, results = repeat(lines, results[0]), ["%last"]
    header = f"func.func @main({'%first' if step is repeated else '%0'}: {T}, %w: {T}) -> ({types}) {{"
    text = "\n".join([header, *lines, f"return {', '.join(results)} : {types}", "}"])
    path.write_text(text.replace(T, "tensor<?x64xf32>") if step is dynamic else text)


def write_weights(path: Path, count: int, side: int) -> None:
    """A chain of products with different constant matrices, in hexadecimal as JAX prints them."""
    x, w = f"tensor<16x{side}xf32>", f"tensor<{side}x{side}xf32>"
    with path.open("w") as file:
        print(f"func.func @main(%0: {x}) -> {x} {{", file=file)
        for i in range(count):
            row = "".join(f"{random.getrandbits(24):06X}38" for _ in range(side))
            file.writelines([f'%w{i} = stablehlo.constant dense<"0x', *[row] * side, f'"> : {w}\n'])
            product = f"stablehlo.dot_general %{i}, %w{i}, contracting_dims = [1] x [0]"
            print(f"%{i + 1} = {product} : ({x}, {w}) -> {x}", file=file)
        print(f"return %{count} : {x}\n}}", file=file)


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(*command: object) -> Cost:
    """The CPU time and the peak resident memory of a whole process."""
    process = subprocess.Popen(list(map(str, command)))
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"error: {command[0]} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def report_ops(directory: Path, graphs: list[str], flags: list[str]) -> None:
    print("| graph | 2,000 ops, s | 20,000 | ratio | 2,000 ops, MiB | 20,000 | ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in graphs:
        costs = []
        for ops in (2_000, 20_000):
            write_function(path := directory / f"{name}{ops}.mlir", GRAPHS[name], ops)
            costs.append(measure("hlo-compile", path, "-o", directory / "model.so", *flags))
        (t1, m1), (t2, m2) = costs
        print(f"| {name} | {t1:.2f} | {t2:.2f} | {t2 / t1:.1f} | {m1:.0f} | {m2:.0f} | {m2 / m1:.1f} |", flush=True)


def report_constants(directory: Path, count: int, side: int) -> None:
    text, artifact = directory / "weights.mlir", directory / "weights.mlirbc"
    write_weights(text, count, side)
    measure("mlir-hlo-opt", text, "--stablehlo-serialize=target=1.12.0", "--emit-bytecode", "-o", artifact)
    print(f"| {count} x {side * side * 4 / 2**20:.0f} MiB | tool | s | peak memory / constants |\n|---|---|--:|--:|")
    for form, path in (("text", text), ("artifact", artifact)):
        for tool, *flags in (
            ["hlo-run", f"--input=16x{side}xf32=1", "--output=/dev/null"],
            ["hlo-compile", "-o", str(directory / "model.so")],
            ["mlir-hlo-opt", "--hlo-to-cpu", "--emit-bytecode", "-o", "/dev/null"],
        ):
            seconds, mebibytes = measure(tool, path, *flags)
            print(
                f"| {form} | {tool} | {seconds:.1f} | {mebibytes * 2**20 / (count * side * side * 4):.2f} |", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to hlo-compile, for the graphs.")
    parser.add_argument("--graphs", nargs="*", choices=GRAPHS, default=list(GRAPHS))
    parser.add_argument("--constants", type=int, default=32, help="how many constant matrices; 0 skips them")
    parser.add_argument("--side", type=int, default=4096, help="the rows and the columns of each")
    parser.add_argument("--keep", type=Path, help="write the programs to this directory and leave them there")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        directory = options.keep or Path(scratch)
        if options.graphs:
            report_ops(directory, options.graphs, flags)
        if options.constants:
            report_constants(directory, options.constants, options.side)


if __name__ == "__main__":
    main()
