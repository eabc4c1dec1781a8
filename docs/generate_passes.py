#!/usr/bin/env python3
"""Write docs/reference/passes.md from every Passes.td, running each example to get its result.

With --check, instead run the examples that docs/reference/passes.md shows, and fail if a result differs.
Needs mlir-hlo-opt and LLVM 22's llvm-tblgen on PATH.
"""

import argparse
import difflib
import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/reference/passes.md"
EXAMPLE = re.compile(r"Example(?: with `([^`]*)`)?:\s*```mlir\n(.*?)```", re.S)
SHOWN = re.compile(r"Before `(--[^`]*)`:\n\n```mlir\n(.*?)```\n\nAfter:\n\n```mlir\n(.*?)```", re.S)


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def apply(flag: str, program: str) -> str:
    """The program after a pass, without the module around it."""
    output = run("mlir-hlo-opt", "--allow-unregistered-dialect", flag, text=program).strip()
    return re.sub(r"^module \{\n(.*)^\}\Z", lambda m: textwrap.dedent(m[1]), output, flags=re.S | re.M).strip() + "\n"


def describe(record: dict[str, Any], records: dict[str, Any]) -> str:
    def show(example: re.Match[str]) -> str:
        flag = f"--{record['argument']}" + (f"={example[1]}" if example[1] else "")
        return f"Before `{flag}`:\n\n```mlir\n{example[2]}```\n\nAfter:\n\n```mlir\n{apply(flag, example[2])}```"

    anchor = next((name for name in ("FuncOp", "GPUModuleOp", "ModuleOp") if name in record["baseClass"]), None)
    parts = [f"### `--{record['argument']}`", f"{record['summary']}. Runs on {f'`{anchor}`' if anchor else 'any op'}."]
    if options := [records[option["def"]] for option in record["options"]]:
        rows = [f"| `{o['argument']}` | {o['defaultValue']} | {o['description']} |" for o in options]
        parts.append("\n".join(["| option | default | meaning |", "|---|---|---|", *rows]))
    parts.append(EXAMPLE.sub(show, textwrap.dedent(record["description"]).strip()))
    return "\n\n".join(filter(None, parts))


def generate(tblgen: Path) -> str:
    parts = ["# Passes", "Written by `docs/generate_passes.py` from the `Passes.td` files. A test runs each example."]
    for source in sorted(ROOT.glob("passes/**/Passes.td")):
        records = json.loads(run(tblgen, "--dump-json", "-I", ROOT, "-I", tblgen.parents[1] / "include", source))
        passes = sorted((records[name] for name in records["!instanceof"]["PassBase"]), key=lambda p: p["argument"])
        parts += [f"## {source.parent.relative_to(ROOT)}", *(describe(record, records) for record in passes)]
    return "\n\n".join(parts) + "\n"


def check() -> int:
    examples = SHOWN.findall(PAGE.read_text())
    stale = 0
    for flag, before, shown in examples:
        if (result := apply(flag, before)) != shown:
            stale += 1
            print(*difflib.unified_diff(shown.splitlines(), result.splitlines(), "shown", flag, lineterm=""), sep="\n")
    print(f"{stale} of {len(examples)} examples are stale" + ("; run docs/generate_passes.py" if stale else ""))
    return int(stale > 0 or not examples)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    tblgen = shutil.which("llvm-tblgen")
    if not tblgen or not shutil.which("mlir-hlo-opt"):
        parser.error("put build/bin and /usr/lib/llvm-22/bin on PATH")
    if options.check:
        return check()
    PAGE.write_text(generate(Path(tblgen).resolve()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
