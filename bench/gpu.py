"""Compare hlo-to-rocdl with IREE's ROCm back end, and check each program on the emulator. First compare
main loops with Triton's, which --only selects as main_loop/NAME.

Nothing runs on a GPU, so there are no run times. Example: ./dev bench gpu --only dense/
"""

import argparse
import re
import resource
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import jax
import numpy as np

import dispatches
import extra  # noqa: F401 (registers its workloads)
import main_loop
import yardstick  # noqa: F401 (registers its workloads)
from backends import Export, Failure, agrees, execute
from workload import WORKLOADS

HEADING = f"""\
{"":38}{"compile (CPU s)":^16}|{"launch sites":^14}|{"launches run":^14}|{"bytes/":>7}{"matrix":>8}{"spills":>7}
{"":38}{"ours":>8}{"IREE":>8}|{"ours":>7}{"IREE":>7}|{"ours":>7}{"IREE":>7}|{"in+out":>7}{"cores":>8}"""


@dataclass
class Figures:
    #: None if no binary comes out.
    compile_seconds: float | None
    #: Kernel launches in the text, where a loop's body counts once, and in a run. Copies and fills that need no kernel
    #: count on neither side.
    sites: int
    launches: int


def cpu_seconds(*command: str | Path) -> float:
    """Of the whole process, start-up included, on all its threads."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    execute(*command)
    return used() - before


def emulate(export: Export, tools: Path, chip: str) -> str:
    """Returns the emulator's report."""
    outputs = [export.directory / f"out{i}.npy" for i in range(len(export.expected))]
    report = execute(
        tools / "hlo-run",
        export.program,
        "--target=rocdl-emu",
        f"--chip={chip}",
        "--report",
        *(f"--input={export.directory}/in{i}.npy" for i in range(len(export.inputs))),
        *(f"--output={path}" for path in outputs),
    )
    if not all(agrees(np.load(path), expected) for path, expected in zip(outputs, export.expected, strict=True)):
        raise Failure("wrong result")
    return report


def measure_iree(export: Export, chip: str) -> Figures:
    command = ("iree-compile", export.program, "--iree-hal-target-device=hip", f"--iree-rocm-target={chip}")
    text = execute(*command, "--compile-to=stream", "--mlir-elide-elementsattrs-if-larger=16")
    try:
        seconds = cpu_seconds(*command, "-o=/dev/null")
    except Failure:
        seconds = None
    return Figures(seconds, dispatches.count_in_text(text), dispatches.count_in_run(text))


def compare(export: Export, tools: Path, chip: str) -> tuple[str, Figures, Figures]:
    """Returns a row of the table, our figures and IREE's."""
    report = emulate(export, tools, chip)
    totals = dict(re.findall(r"^  (launches|bytes moved|matrix cores) +(\S+)", report, re.MULTILINE))
    spills = sum(int(vector) + int(scalar) for vector, scalar in re.findall(r"spills +(\d+) vector, (\d+)", report))
    traffic = int(totals["bytes moved"]) / sum(array.nbytes for array in export.inputs + export.expected)
    opt, pipeline = (tools / "mlir-hlo-opt", export.program), f"--hlo-to-rocdl=chip={chip}"
    ours = Figures(
        cpu_seconds(*opt, pipeline, "--emit-bytecode", "-o", "/dev/null"),
        execute(*opt, f"{pipeline} compile-to=kernels").count("gpu.launch_func"),
        int(totals["launches"]),
    )
    iree = measure_iree(export, chip)
    row = (
        f"{ours.compile_seconds:8.2f}{f'{iree.compile_seconds:.2f}' if iree.compile_seconds else 'fails':>8}|"
        f"{ours.sites:7}{iree.sites:7}|{ours.launches:7}{iree.launches:7}|"
        f"{traffic:7.2f}{totals['matrix cores']:>8}{spills:7}"
    )
    return row, ours, iree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="directory of hlo-run")
    parser.add_argument("--only", default="", help="regular expression over kind/name")
    parser.add_argument("--chip", default="gfx942")
    options = parser.parse_args()
    chosen = {f"{w.kind}/{name}": w for name, w in WORKLOADS.items() if re.search(options.only, f"{w.kind}/{name}")}
    loops = [name for name in main_loop.CASES if re.search(options.only, f"main_loop/{name}")]
    if not chosen and not loops:
        sys.exit("error: --only selects no workload")
    if loops:
        main_loop.print_table(options.bin, f"^({'|'.join(loops)})$")
    if not chosen:
        return

    print(HEADING)
    pairs = []
    for name, workload in chosen.items():
        with tempfile.TemporaryDirectory() as scratch, jax.enable_x64(workload.x64):
            try:
                row, ours, iree = compare(Export(workload, Path(scratch)), options.bin, options.chip)
                pairs.append((ours, iree))
            except Failure as failure:
                row = f"FAILED {failure}"
            print(f"{name:38}{row}", flush=True)
    print(f"{len(pairs)}/{len(chosen)} right")
    more = sum(ours.sites > iree.sites or ours.launches > iree.launches for ours, iree in pairs)
    print(f"{more} with more launches than IREE, on either count")
    if ratios := [b.compile_seconds / a.compile_seconds for a, b in pairs if a.compile_seconds and b.compile_seconds]:
        print(f"IREE's compile time over ours: {geometric_mean(ratios):.1f}x (geometric mean of {len(ratios)})")
    sys.exit(len(pairs) < len(chosen))


if __name__ == "__main__":
    main()
