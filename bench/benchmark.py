"""Benchmark hlo-run against XLA:CPU and IREE, turn by turn, and check its results against XLA's.

Example: ./dev bench --only 'loops/|softmax' --no-iree
"""

import argparse
import ctypes
import json
import os
import re
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median

import jax

import chart
import extra  # noqa: F401 (registers its workloads)
import real_size  # noqa: F401 (registers its workloads)
import yardstick  # noqa: F401 (registers its workloads)
from backends import Export, Failure, Timing, execute
from workload import WORKLOADS

HEADING = f"""{"":38}{"run (ms)":^40}|{"XLA/":>6} |{"compile (ms)":^21}|{"peak (MiB)":^14}
{"":38}{"ours":>10}{"XLA":>10}{"IREE":>10}{"limit":>10}|{"ours":>6} |\
{"ours":>7}{"XLA":>7}{"IREE":>7}|{"ours":>7}{"XLA":>7}"""


class Machine:
    """The measured peak of multiply-adds and of reads."""

    def __init__(self, directory: Path) -> None:
        library = directory / "limits.so"
        flags = "-O3 -march=native -ffp-contract=fast -fopenmp -shared -fPIC".split()
        execute("clang", *flags, Path(__file__).with_name("limits.c"), "-o", library)
        # Idle threads must not spin while a back end runs.
        os.environ["KMP_BLOCKTIME"] = "0"
        self.library = ctypes.CDLL(str(library))
        self.library.measure_flops.restype = self.library.measure_bandwidth.restype = ctypes.c_double
        self.flops: float = self.library.measure_flops()
        del os.environ["KMP_BLOCKTIME"]

    def bandwidth(self, size: int) -> float:
        return float(self.library.measure_bandwidth(ctypes.c_long(size)))

    def least_ms(self, export: Export) -> float:
        """Touching each argument and result once, or XLA's count of operations (one trip of a loop) at the f32 peak."""
        size = sum(array.nbytes for array in export.inputs + export.expected)
        flops = float(export.compiled.cost_analysis().get("flops", 0))
        return 1e3 * max(flops / self.flops, size / self.bandwidth(size))


@dataclass
class Row:
    ours: Timing
    xla: Timing
    iree: Timing | None
    limit_ms: float
    other_tools: dict[str, float]

    def __str__(self) -> str:
        iree_run, iree_compile = (f"{self.iree.run_ms:.3f}", f"{self.iree.compile_ms:.0f}") if self.iree else ("-", "-")
        return (
            f"{self.ours.run_ms:10.3f}{self.xla.run_ms:10.3f}{iree_run:>10}{self.limit_ms:10.3f}|"
            f"{self.xla.run_ms / self.ours.run_ms:6.2f} |"
            f"{self.ours.compile_ms:7.0f}{self.xla.compile_ms:7.0f}{iree_compile:>7}|"
            + "".join(f"{(side.peak_bytes or 0) / 2**20:7.1f}" for side in (self.ours, self.xla))
        )


def typical(rounds: list[Timing]) -> Timing:
    return Timing(median(t.compile_ms for t in rounds), median(t.run_ms for t in rounds), rounds[0].peak_bytes)


def run_benchmark(export: Export, machine: Machine, options: argparse.Namespace, flags: list[str]) -> Row:
    xla, ours = [], []
    for _ in range(options.rounds):
        xla.append(export.time_xla())
        ours.append(export.time_ours(options.bin, flags))
    iree = None
    try:
        iree = None if options.no_iree else export.time_iree()
    except Failure as failure:
        (export.directory / "iree.log").write_text(str(failure))
    return Row(typical(ours), typical(xla), iree, machine.least_ms(export), export.time_other_tools(options.bin))


def summarize(title: str, rows: list[Row]) -> None:
    for backend, pairs in (
        ("XLA", [(row.xla, row.ours) for row in rows]),
        ("IREE", [(row.iree, row.ours) for row in rows if row.iree]),
    ):
        if pairs:
            running = [theirs.run_ms / ours.run_ms for theirs, ours in pairs]
            compiling = geometric_mean(theirs.compile_ms / ours.compile_ms for theirs, ours in pairs)
            print(
                f"{title}, {len(pairs)} programs, against {backend}: "
                f"run {geometric_mean(running):.2f}x (median {median(running):.2f}x, worst {min(running):.2f}x), "
                f"compile {compiling:.2f}x"
            )
    if rows:
        means = {tool: geometric_mean(row.other_tools[tool] for row in rows) for tool in rows[0].other_tools}
        print(f"{title}, whole process: " + ", ".join(f"{tool} {ms:.0f}" for tool, ms in means.items()))


def save(rows: dict[str, Row], directory: Path) -> None:
    (directory / "results.json").write_text(json.dumps({name: asdict(row) for name, row in rows.items()}, indent=1))
    speedups = {
        name.split("/")[1]: {
            backend: row.xla.run_ms / timing.run_ms
            for backend, timing in zip(chart.COLOURS, (row.ours, row.iree), strict=True)
            if timing
        }
        for name, row in rows.items()
    }
    (directory / "speed.svg").write_text(chart.draw(speedups))
    print(f"wrote results.json and speed.svg in {directory}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to hlo-run.", allow_abbrev=False)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="directory of hlo-run")
    parser.add_argument("--only", default="", help="regular expression over kind/name")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each of XLA and hlo-run")
    parser.add_argument("--no-iree", action="store_true", help="leave out IREE, which compiles slowly")
    parser.add_argument("--keep", type=Path, help="leave each program, its inputs and XLA's results in this directory")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="directory for the figures and the chart")
    options, flags = parser.parse_known_args()
    chosen = {f"{w.kind}/{name}": w for name, w in WORKLOADS.items() if re.search(options.only, f"{w.kind}/{name}")}
    if not chosen:
        sys.exit("error: --only selects no workload")

    options.out.mkdir(parents=True, exist_ok=True)
    machine = Machine(options.out.resolve())
    print(f"jax {jax.__version__}; {machine.flops / 1e9:.0f} GFLOP/s, {machine.bandwidth(1 << 30) / 1e9:.0f} GB/s")
    print(HEADING)
    jax.jit(lambda x: x + 1)(1.0)  # XLA's start-up is no part of its compile time.
    rows = {}
    for name, workload in chosen.items():
        with tempfile.TemporaryDirectory() as scratch, jax.enable_x64(workload.x64):
            export = Export(workload, (options.keep or Path(scratch)) / name.split("/")[1])
            try:
                rows[name] = run_benchmark(export, machine, options, flags)
                print(f"{name:38}{rows[name]}", flush=True)
            except Failure as failure:
                print(f"{name:38}FAILED {failure}", flush=True)

    print(f"{len(rows)}/{len(chosen)} right")
    summarize("real size", [row for name, row in rows.items() if name.startswith("real/")])
    summarize("yardstick", [row for name, row in rows.items() if not name.startswith(("extra/", "real/"))])
    summarize("extra", [row for name, row in rows.items() if name.startswith("extra/")])
    if rows:
        save(rows, options.out)
    sys.exit(len(rows) < len(chosen))


if __name__ == "__main__":
    main()
