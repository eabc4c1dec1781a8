"""Runs many elementwise computations as one program, and holds each against a Python function."""

import itertools
import math
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

INF, NAN = math.inf, math.nan
# The .npy dtype and the struct format of each element type.
FORMATS = {
    "i1": ("|b1", "?"),
    "f16": ("<f2", "e"),
    "f32": ("<f4", "f"),
    "f64": ("<f8", "d"),
    "complex<f32>": ("<c8", "ff"),
    "complex<f64>": ("<c16", "dd"),
}
for size, letter in ((1, "b"), (2, "h"), (4, "i"), (8, "q")):
    FORMATS[f"i{8 * size}"] = (f"<i{size}", letter)
    FORMATS[f"ui{8 * size}"] = (f"<u{size}", letter.upper())
# The spacing of floats at 1, and at 0.
SPACING = {"e": (2.0**-10, 2.0**-24), "f": (2.0**-23, 2.0**-149), "d": (2.0**-52, 2.0**-1074)}


def parts(value, element):
    return (value.real, value.imag) if element.startswith("complex") else (value,)


def pack(value, element):
    data = b""
    for part, letter in zip(parts(value, element), FORMATS[element][1], strict=True):
        try:
            data += struct.pack("<" + letter, part)
        except OverflowError:
            data += struct.pack("<" + letter, math.copysign(INF, part))
    return data


def unpack(data, element):
    items = struct.iter_unpack("<" + FORMATS[element][1], data)
    return [complex(*item) if len(item) == 2 else item[0] for item in items]


def rounded(value, element):
    return unpack(pack(value, element), element)[0]


def save(path, values, element):
    header = f"{{'descr': '{FORMATS[element][0]}', 'fortran_order': False, 'shape': ({len(values)},), }}"
    header = header.ljust(117).encode() + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0\x76\0" + header + b"".join(pack(v, element) for v in values))


def load(path, element):
    data = path.read_bytes()
    return unpack(data[10 + int.from_bytes(data[8:10], "little") :], element)


def error(actual, expected, element, floor):
    """The largest error of a part, in ULP of the larger of that part and `floor(expected)`."""
    letter = FORMATS[element][1][0]
    if letter not in SPACING:
        return 0 if actual == expected else INF
    worst = 0
    for g, w in zip(parts(actual, element), parts(rounded(expected, element), element), strict=True):
        if g == w:
            # A zero must have the right sign, unless the error is measured against more.
            worst = max(worst, INF if not floor and math.copysign(1, g) != math.copysign(1, w) else 0)
        elif math.isfinite(g) and math.isfinite(w):
            size = max(abs(w), floor(expected) if floor else 0)
            binade = size and math.ldexp(0.5, math.frexp(size)[1])
            worst = max(worst, abs(g - w) / max(binade * SPACING[letter][0], SPACING[letter][1]))
        elif not (math.isnan(g) and math.isnan(w)):
            worst = INF
    return worst


class Suite:
    def __init__(self):
        self.cases = []

    def add(self, ops, operands, result, reference, *axes, ulps=0, floor=None):
        """Check `ops` at each combination of the `axes` for which `reference` gives a value.

        `ops` is an op's name and attributes, or a list of (op, element type) that feed each other.
        """
        rows = []
        for row in itertools.product(*axes):
            row = [rounded(value, element) for value, element in zip(row, operands, strict=True)]
            try:
                expected = reference(*row)
            except (ArithmeticError, ValueError):
                continue
            if expected is not None:
                rows.append((row, expected))
        assert rows, ops
        steps = [(ops, result)] if isinstance(ops, str) else ops
        self.cases.append((steps, operands, result, rows, ulps, floor))

    def program(self):
        arguments, body, results = [], [], []
        for n, (steps, operands, _, rows, _, _) in enumerate(self.cases):
            values = [(f"%in{n}_{i}", f"tensor<{len(rows)}x{element}>") for i, element in enumerate(operands)]
            arguments += [f"{name}: {type_}" for name, type_ in values]
            for i, (op, element) in enumerate(steps):
                name, _, attributes = op.partition(" ")
                names, types = (", ".join(column) for column in zip(*values, strict=True))
                values = [(f"%out{n}_{i}", f"tensor<{len(rows)}x{element}>")]
                body.append(f'{values[0][0]} = "{name}"({names}) {attributes} : ({types}) -> {values[0][1]}')
            results += values
        names, types = (", ".join(column) for column in zip(*results, strict=True))
        return "\n".join(
            [f"func.func @main({', '.join(arguments)}) -> ({types}) {{", *body, f"return {names} : {types}", "}"]
        )

    def run(self):
        """The command line may name passes to apply first."""
        with tempfile.TemporaryDirectory() as scratch:
            program, flags = Path(scratch, "program.mlir"), []
            program.write_text(self.program())
            if sys.argv[1:]:
                subprocess.run(["mlir-hlo-opt", program, *sys.argv[1:], "-o", program], check=True)
            for n, (_, operands, _, rows, _, _) in enumerate(self.cases):
                for i, element in enumerate(operands):
                    save(Path(scratch, f"in{n}_{i}.npy"), [row[i] for row, _ in rows], element)
                    flags.append(f"--input={scratch}/in{n}_{i}.npy")
                flags.append(f"--output={scratch}/out{n}.npy")
            subprocess.run(["hlo-run", program, *flags], check=True)

            failures = 0
            for n, (steps, operands, result, rows, ulps, floor) in enumerate(self.cases):
                outputs = zip(load(Path(scratch, f"out{n}.npy"), result), rows, strict=True)
                errors = [
                    (error(actual, expected, result, floor), row, actual, expected)
                    for actual, (row, expected) in outputs
                ]
                worst, row, actual, expected = max(errors, key=lambda entry: entry[0])
                print(f"{' '.join(op for op, _ in steps)} {operands} -> {result}: {worst:.1f} ULP")
                if worst > ulps:
                    failures += 1
                    print(f"  WRONG at {row}: actual {actual}, expected {expected}")
        sys.exit(failures > 0)
