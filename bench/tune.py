"""Tune each benchmark program with hlo-tune, and print its default time over its tuned time.

Example: ./dev bench tune --only 'matmul|softmax' --timeout 20
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import jax

import extra  # noqa: F401 (registers its workloads)
import yardstick  # noqa: F401 (registers its workloads)
from backends import Export, Failure, execute
from workload import WORKLOADS


def tune_program(export: Export, options: argparse.Namespace, flags: list[str]) -> tuple[float, float]:
    """Returns the default and the tuned time in ms, taken in turns. The tuned results must match XLA's."""
    tuning = export.directory / "program.tuning"
    tuning.unlink(missing_ok=True)
    inputs = [f"--input={export.directory}/in{i}.npy" for i in range(len(export.inputs))]
    command = [options.bin / "hlo-tune", export.program, "-o", tuning, f"--timeout={options.timeout}", *inputs, *flags]
    log = export.directory / "tune.log"
    with log.open("w") as output:
        if subprocess.run(command, stdout=output, stderr=subprocess.STDOUT).returncode:
            raise Failure(f"hlo-tune failed; see {log}")
    tuned = [*flags, f"--options=tuning={{{tuning}}}"]
    export.time_ours(options.bin, tuned)
    compare = [options.bin / "hlo-run", export.program, "--compare", f"--benchmark={5 * export.calls}", *inputs, *tuned]
    times = [
        re.findall(r"^(?:default|changed): (\S+) ms", execute(*compare), re.MULTILINE) for _ in range(options.rounds)
    ]
    default_ms, tuned_ms = sorted(times, key=lambda pair: float(pair[0]) / float(pair[1]))[len(times) // 2]
    return float(default_ms), float(tuned_ms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to both tools.", allow_abbrev=False)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="directory of hlo-tune and hlo-run")
    parser.add_argument("--only", default="", help="regular expression over kind/name")
    parser.add_argument("--timeout", type=float, default=60, help="seconds of tuning for each program")
    parser.add_argument("--rounds", type=int, default=3, help="comparisons, of which the median counts")
    parser.add_argument("--out", type=Path, default=Path("build/bench/tune"), help="directory for programs and tunings")
    options, flags = parser.parse_known_args()
    chosen = {f"{w.kind}/{name}": w for name, w in WORKLOADS.items() if re.search(options.only, f"{w.kind}/{name}")}
    if not chosen:
        sys.exit("error: --only selects no workload")

    print(f"{'':38}{'default (ms)':>14}{'tuned (ms)':>14}{'default/tuned':>15}")
    speedups = {}
    for name, workload in chosen.items():
        with jax.enable_x64(workload.x64):
            export = Export(workload, options.out / name.split("/")[1])
        try:
            default_ms, tuned_ms = tune_program(export, options, flags)
            speedups[name] = default_ms / tuned_ms
            print(f"{name:38}{default_ms:14.3f}{tuned_ms:14.3f}{speedups[name]:15.2f}", flush=True)
        except Failure as failure:
            print(f"{name:38}FAILED {failure}", flush=True)
        for array_file in export.directory.glob("*.npy"):
            array_file.unlink()

    if speedups:
        values = speedups.values()
        print(
            f"{len(values)} programs: default over tuned is {geometric_mean(values):.3f} in the geometric mean "
            f"(from {min(values):.2f} to {max(values):.2f}); each program's tuning and log are in {options.out}"
        )
        (options.out / "results.json").write_text(json.dumps(speedups, indent=1))
    sys.exit(len(speedups) < len(chosen))


if __name__ == "__main__":
    main()
