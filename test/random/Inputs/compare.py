"""Runs random programs along a route, and reduces those whose results are wrong. The tools must be on PATH."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from accumulations import AccumulationProgram
from annotations import AnnotatedProgram
from generate import Options, Program
from library_calls import LibraryProgram
from shardings import ShardedProgram

HERE = Path(__file__).resolve().parent
EXACT = ["hlo-run", "--test", "--rtol=0", "--atol=0"]
GENERAL = f"--baseline-options=fast-paths=false after-linalg={{{HERE / 'stock-bufferization.mlir'}}}"
COPYING = f"--baseline-options=fast-paths=false after-linalg={{{HERE / 'copying-bufferization.mlir'}}}"
SMALL = Options(elements=20_000, functions=False)

TO_HLO = "--inline --stablehlo-legalize-to-hlo --chlo-legalize-to-hlo"
ON_TENSORS = [
    "--hlo-legalize-to-linalg",
    "--mhlo-legalize-control-flow",
    "--mhlo-control-flow-to-scf",
    "--mhlo-legalize-to-std",
    "--mhlo-legalize-gather-to-torch-index-select",
    "--mhlo-sink-constants-to-control-flow",
    "--mhlo-test-lower-complex",
    "--mhlo-test-lower-general-dot",
    "--mhlo-test-materialize-broadcasts",
    "--mhlo-test-optimize",
    "--mhlo-test-unfuse-batch-norm",
    "--mhlo-fusion",
    "--mhlo-broadcast-propagation",
    "--mhlo-rank-specialization-cluster --mhlo-rank-specialization-to-scf",
]
ON_BUFFERS = [
    "",
    "--lhlo-legalize-to-linalg",
    "--lhlo-legalize-to-linalg --lhlo-fuse-linalg",
    "--lhlo-legalize-to-affine",
    "--lhlo-legalize-to-gpu",
    "--lhlo-legalize-to-parallel-loops",
    "--lhlo-legalize-tensor-load-op",
    "--lhlo-fusion",
]
CLASSIC = ON_TENSORS + [f"--hlo-legalize-to-lhlo {flags}" for flags in ON_BUFFERS]


# Without a memory plan, each temporary has guard pages of its own.
BUFFERIZED = "--hlo-to-cpu=compile-to=linalg --hlo-fuse-kernels --hlo-bufferize"
UNPLANNED = f"{BUFFERIZED} --hlo-schedule-cpu-kernels --hlo-emit-cpu-kernels"
# Any host can run the lanes and register tiles of AVX-512, in vectors of its own.
WIDE = f"{BUFFERIZED} --hlo-plan-memory --hlo-schedule-cpu-kernels='triple=x86_64-linux-gnu cpu=x86-64-v4'"


class Route(NamedTuple):
    options: Options
    # Given a file's path, fails unless its results are right. Batches take turns at the commands.
    commands: list[list[str]]
    generator: type = Program
    batch_size: int = 20
    # Whether each batch runs once for each instruction set of the CPU.
    repeats_per_isa: bool = True


def pipe_through(flags: str, *run_flags: str) -> list[str]:
    """Gives hlo-run what mlir-hlo-opt prints. The file is the last argument, and hlo-run gets the others."""
    run = shlex.join([*EXACT, *run_flags])
    return ["bash", "-c", f'mlir-hlo-opt "${{@: -1}}" {flags} | {run} - "${{@:1:$#-1}}" --compare="${{@: -1}}"', "-"]


def compare_with_cpu(*flags: str) -> Route:
    return Route(SMALL, [[*EXACT, *flags, "--baseline-target=cpu"]], repeats_per_isa=False)


def check_accuracy(element_count: int, *flags: str) -> Route:
    options = Options(elements=element_count)
    return Route(options, [["hlo-run", "--test", *flags]], AccumulationProgram, batch_size=5, repeats_per_isa=not flags)


def resume_after_every_pass(target: str) -> Route:
    command = [sys.executable, str(HERE / "resume.py"), f"--target={target}"]
    return Route(Options() if target == "cpu" else SMALL, [command], batch_size=4, repeats_per_isa=target == "cpu")


def find_feature_sets() -> list[str]:
    """Changes to the host's features, one for each of AVX-512 and AVX2 that it can run."""
    return ["", "-avx512f"] if "avx512f" in Path("/proc/cpuinfo").read_text().split() else [""]


def draw_schedules(options: Options, *flags: str) -> Route:
    """Batches take turns at the seeds of the schedules, and at the instruction sets."""
    script = [sys.executable, str(HERE / "against_unannotated.py"), *flags]
    commands = [
        [*script, f"--options=random-schedules={seed}" + (f" features={features}" if features else "")]
        for seed in range(1, 17)
        for features in ([""] if flags else find_feature_sets())
    ]
    return Route(options, commands, AnnotatedProgram, batch_size=10, repeats_per_isa=False)


def draw_shardings(device_count: int) -> Route:
    command = [sys.executable, str(HERE / "shardings.py"), str(device_count)]
    return Route(Options(elements=3000, devices=device_count), [command], ShardedProgram, repeats_per_isa=False)


ROUTES = {
    "general": Route(Options(), [[*EXACT, "--verify-passes", GENERAL]]),
    "in-place": Route(Options(elements=1500, in_place=True), [[*EXACT, "--verify-passes", COPYING]]),
    "guarded": Route(Options(), [pipe_through(UNPLANNED, "--compile-from=kernels")]),
    "canonical": Route(Options(), [pipe_through("--hlo-to-cpu=compile-to=linalg --canonicalize --cse")]),
    "wide": Route(Options(), [pipe_through(WIDE)]),
    "sse2": Route(SMALL, [[*EXACT, "--baseline-options=cpu=x86-64"]]),
    "gfx942": compare_with_cpu("--target=rocdl-emu", "--chip=gfx942"),
    "gfx1100": compare_with_cpu("--target=rocdl-emu", "--chip=gfx1100"),
    "sm_80": compare_with_cpu("--target=nvvm-emu", "--chip=sm_80"),
    "vulkan": compare_with_cpu("--target=vulkan"),
    "schedules": draw_schedules(Options(elements=50_000)),
    "schedules-gfx942": draw_schedules(SMALL, "--target=rocdl-emu", "--chip=gfx942"),
    "schedules-gfx1100": draw_schedules(SMALL, "--target=rocdl-emu", "--chip=gfx1100"),
    "schedules-sm_80": draw_schedules(SMALL, "--target=nvvm-emu", "--chip=sm_80"),
    "schedules-vulkan": draw_schedules(SMALL, "--target=vulkan"),
    "shardings": draw_shardings(4),
    "shardings-6": draw_shardings(6),
    "classic": Route(SMALL, [pipe_through(f"{TO_HLO} {flags}") for flags in CLASSIC]),
    "xla": Route(SMALL._replace(for_xla=True), [[sys.executable, str(HERE / "against_xla.py")]]),
    "accuracy": check_accuracy(2_000_000),
    "accuracy-gfx942": check_accuracy(200_000, "--target=rocdl-emu", "--chip=gfx942"),
    "accuracy-vulkan": check_accuracy(200_000, "--target=vulkan"),
    "library": Route(Options(elements=800_000), [["hlo-run", "--test", "--threads=4"]], LibraryProgram, batch_size=10),
    "resume": resume_after_every_pass("cpu"),
    "resume-gfx942": resume_after_every_pass("rocdl-emu"),
    "resume-vulkan": resume_after_every_pass("vulkan"),
    "resume-nvvm": resume_after_every_pass("cuda"),
}


def attempt(command, path):
    """Returns what a failing command said."""
    try:
        done = subprocess.run([*command, path], capture_output=True, text=True, errors="replace", timeout=600)
    except subprocess.TimeoutExpired:
        return "it did not end"
    return f"status {done.returncode}: {done.stderr[:600]}" if done.returncode else None


def find_faults(programs, command, directory):
    """Halves a failing batch until each fault has a file of its own."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        print("".join(programs.values()), file=file, flush=True)
        message = attempt(command, file.name)
    if not message:
        return []
    names = list(programs)
    halves = [names[: len(names) // 2], names[len(names) // 2 :]] if len(names) > 1 else []
    faults = [fault for half in halves for fault in find_faults({n: programs[n] for n in half}, command, directory)]
    if not faults:
        directory.mkdir(parents=True, exist_ok=True)
        faults = [directory / f"{names[0]}.mlir"]
        faults[0].write_text("".join(programs.values()))
        print(f"{shlex.join([*command, str(faults[0])])}\n{message}", flush=True)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("route", choices=ROUTES)
    parser.add_argument("first", type=int, help="the seed of the first program")
    parser.add_argument("count", type=int)
    parser.add_argument("--batch", type=int, help="programs in one process")
    parser.add_argument("--features", action="append", help="as -avx2; default: with and without AVX-512")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--faults", type=Path, default=Path("faults"), help="the directory for programs that fail")
    parser.add_argument("--most-faults", type=int, default=10, help="stop after the batch that reaches this many")
    parser.add_argument("--reduce", action="store_true", help="shrink them with hlo-reduce")
    arguments = parser.parse_args()
    route = ROUTES[arguments.route]
    batch_size = arguments.batch or route.batch_size
    feature_sets = arguments.features or (find_feature_sets() if route.repeats_per_isa else [""])
    os.environ["HLO_GUARD_PAGES"] = "1"
    seeds = range(arguments.first, arguments.first + arguments.count)

    def run_batch(start):
        batch = seeds[start:][:batch_size]
        programs = {f"{arguments.route}-{seed}": route.generator(seed, route.options).write() for seed in batch}
        for features in feature_sets:
            command = route.commands[batch[0] // batch_size % len(route.commands)]
            command = [*command, f"--options=features={features}"] if features else command
            faults = find_faults(programs, command, arguments.faults)
            for path in faults if arguments.reduce else []:
                subprocess.run(["hlo-reduce", path, "-o", path.with_suffix(".small.mlir"), "--", *command], check=False)
            if faults:
                return len(faults)
        return 0

    faults = done = 0
    starts = range(0, len(seeds), batch_size)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for start, found in zip(starts, pool.map(run_batch, starts), strict=True):
            faults, done = faults + found, min(start + batch_size, len(seeds))
            if faults >= arguments.most_faults:
                pool.shutdown(cancel_futures=True)
                break
    print(f"{arguments.route}: {done - faults} of {done} programs agree")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main())
