#!/usr/bin/env python3
"""Write the table of op by target, or check that it is still true.

An op's example is the shortest function of the tests that uses it and states expected values. A target has the op
if its pipeline compiles that example.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/reference/op-support.md"
DIALECTS = ("stablehlo", "mhlo", "chlo")
TARGETS = {
    "CPU": "--hlo-to-cpu",
    "ROCDL": "--hlo-to-rocdl=chip=gfx942 compile-to=llvm",
    "NVVM": "--hlo-to-nvvm=chip=sm_80 compile-to=llvm",
    "SPIR-V": "--hlo-to-spirv=compile-to=spirv",
}
# mhlo has two ops of its own under stablehlo's names for these.
RENAMED = {"stablehlo.async_start": "future_start", "stablehlo.async_done": "future_done"}

HEADER = """\
# Ops by target

`yes` means that the target's pipeline compiles a test of the op, down to LLVM IR or SPIR-V. The test suite also runs
each of these tests on the CPU and compares its values. An op of both `stablehlo` and `mhlo` has one row.
[Lowering](../internals/lowering.md) gives each op's form and limits.

`python3 tools/op-support/op_support.py` writes this page, and a test fails when it is out of date.

"""


def get_row(op: str) -> str:
    """The name under which an op is listed."""
    return op if op.startswith("chlo.") else RENAMED.get(op, op.split(".", 1)[1])


def list_ops(build: Path) -> dict[str, list[str]]:
    """For each row, the dialects that have the op."""
    rows: dict[str, list[str]] = {}
    for dialect in DIALECTS:
        header = build / "dialects" / dialect / f"{dialect.capitalize()}Ops.h.inc"
        for op in sorted(set(re.findall(rf'StringLiteral\("({dialect}\.[\w.-]+)"\)', header.read_text()))):
            rows.setdefault(get_row(op), []).append(dialect)
    return rows


def read_tests() -> tuple[dict[str, str], str]:
    """For each row, a test function; and the private functions that tests may call."""
    examples: dict[str, str] = {}
    helpers = ""
    for path in [*sorted(ROOT.glob("test/linalg/*.mlir")), ROOT / "test/collectives/host-transfers.mlir"]:
        functions = re.findall(r"^func\.func .*?^}\n", path.read_text(), re.M | re.S)
        tests = [text for text in functions if "hlo.expect" in text]
        if tests:
            helpers += "".join(text for text in functions if text.startswith("func.func private"))
        for text in tests:
            for op in re.findall(r"(?<![#!@])\b(?:stablehlo|mhlo|chlo)\.[\w.-]+", text):
                examples[get_row(op)] = min(examples.get(get_row(op), text), text, key=len)
    return examples, helpers


def find_compiled(build: Path, flag: str, examples: list[str], helpers: str) -> list[str]:
    """Compile the examples together, dropping those that an error points at until the rest pass."""
    while True:
        command = [str(build / "bin" / "mlir-hlo-opt"), flag, "-o", os.devnull]
        done = subprocess.run(command, input="".join(examples) + helpers, capture_output=True, text=True)
        if done.returncode == 0:
            return examples
        owners = [text for text in examples for _ in text.splitlines()]
        lines = map(int, re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.M))
        failed = {owners[line - 1] for line in lines if line <= len(owners)}
        if not failed:
            sys.exit(f"error: mlir-hlo-opt '{flag}' failed at no example:\n{done.stderr}")
        examples = [text for text in examples if text not in failed]


def write_page(build: Path) -> str:
    rows, (examples, helpers) = list_ops(build), read_tests()
    if untested := sorted(rows.keys() - examples.keys()):
        sys.exit(f"error: no function in test/linalg compares the values of: {', '.join(untested)}")
    distinct = sorted({examples[row] for row in rows if row in examples})
    compiled = [find_compiled(build, flag, distinct, helpers) for flag in TARGETS.values()]
    table = [["op", "dialects", *TARGETS], ["---"] * (2 + len(TARGETS))]
    for row in sorted(rows, key=lambda row: (row.startswith("chlo."), row)):
        cells = ["yes" if examples.get(row) in passed else "no" for passed in compiled]
        dialects = ", ".join(rows[row])
        if row in RENAMED.values():
            dialects = f"stablehlo (as `{row.replace('future', 'async')}`), mhlo"
        table.append([f"`{row.removeprefix('chlo.')}`", dialects, *cells])
    return HEADER + "".join(f"| {' | '.join(line)} |\n" for line in table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build directory")
    parser.add_argument("--check", action="store_true", help="fail if the page differs, and leave it as it is")
    options = parser.parse_args()
    page = write_page(options.build)
    if not options.check:
        PAGE.write_text(page)
    elif changes := list(difflib.unified_diff(PAGE.read_text().splitlines(), page.splitlines(), lineterm="")):
        sys.exit("\n".join([*changes, f"error: {PAGE.name} is out of date; run {Path(__file__).name}"]))


if __name__ == "__main__":
    main()
