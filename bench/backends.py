"""Compiles and times one program with XLA:CPU, hlo-run and IREE."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import jax
import numpy as np

from workload import Array, Workload

TIMEOUT_SECONDS = 300
MLIR_TYPES = {"bfloat16": "bf16", "bool": "i1", "complex64": "complex<f32>"}


class Failure(Exception):
    """A back end refused the program, crashed or got it wrong."""


@dataclass
class Timing:
    compile_ms: float
    run_ms: float
    #: Results and working memory.
    peak_bytes: int | None = None


def milliseconds(action: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = jax.block_until_ready(action())
    return (time.perf_counter() - start) * 1e3, result


def execute(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode:
        raise Failure(f"status {done.returncode}: {done.stderr[:200]}")
    return done.stdout


def agrees(actual: Array, expected: Array, has_narrow_floats: bool = False) -> bool:
    actual = actual.view(expected.dtype) if actual.dtype.kind == "V" else actual
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return False
    if expected.dtype.kind in "iub":
        return np.array_equal(actual, expected)
    tolerance = 3e-2 if has_narrow_floats or expected.itemsize <= 2 else 2e-4
    actual, expected = actual.astype(np.complex128), expected.astype(np.complex128)
    return np.allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


class Export:
    """A workload, compiled by XLA and written to a directory for the others."""

    def __init__(self, workload: Workload, directory: Path) -> None:
        function, arguments = workload.make()
        self.directory, self.arguments = directory, jax.device_put(arguments)
        jitted = jax.jit(function, keep_unused=True)
        lowered = jitted.lower(*self.arguments)
        self.compile_ms, self.compiled = milliseconds(lowered.compile)
        self.inputs = [np.asarray(a) for a in jax.tree.leaves(self.arguments)]
        self.expected = [np.asarray(r) for r in jax.tree.leaves(self.call())]
        self.calls = int(np.clip(150 / milliseconds(self.call)[0], 5, 300))

        # Unlike `lowered`, an export keeps large constants in the program.
        specs = jax.export.symbolic_args_specs(arguments, workload.symbolic) if workload.symbolic else self.arguments
        text = lowered.as_text()
        if workload.symbolic or "jax.const" in text:
            text = jax.export.export(jitted)(*specs).mlir_module()
        directory.mkdir(parents=True, exist_ok=True)
        self.program = directory / "program.mlir"
        self.program.write_text(text)
        for prefix, arrays in (("in", self.inputs), ("expected", self.expected)):
            for i, array in enumerate(arrays):
                np.save(directory / f"{prefix}{i}.npy", array)

    def call(self) -> Any:
        return self.compiled(*self.arguments)

    def time_xla(self) -> Timing:
        memory = self.compiled.memory_analysis()
        run_ms = median(milliseconds(self.call)[0] for _ in range(self.calls))
        return Timing(self.compile_ms, run_ms, memory.temp_size_in_bytes + memory.output_size_in_bytes)

    def time_ours(self, tools: Path, flags: Sequence[str]) -> Timing:
        outputs = [self.directory / f"out{i}.npy" for i in range(len(self.expected))]
        printed = execute(
            tools / "hlo-run",
            self.program,
            f"--benchmark={self.calls}",
            *flags,
            *(f"--input={self.directory}/in{i}.npy" for i in range(len(self.inputs))),
            *(f"--output={path}" for path in outputs),
        )
        has_narrow_floats = any("float16" in array.dtype.name for array in self.inputs)
        pairs = zip(outputs, self.expected, strict=True)
        if not all(agrees(np.load(path), expected, has_narrow_floats) for path, expected in pairs):
            raise Failure("wrong result")
        *_, memory, last = printed.splitlines()
        report = json.loads(last)
        return Timing(report["compile_ms"], median(report["run_ms"]), int(re.findall(r"\d+", memory)[0]))

    def time_other_tools(self, tools: Path) -> dict[str, float]:
        """Whole processes, start-up included. mlir-opt stops at the LLVM dialect."""
        opt = (tools / "mlir-hlo-opt", self.program, "--hlo-to-cpu", "--emit-bytecode", "-o", "/dev/null")
        ahead = (tools / "hlo-compile", self.program, "-o", self.directory / "model.so")
        return {
            "mlir_opt_ms": milliseconds(lambda: execute(*opt))[0],
            "hlo_compile_ms": milliseconds(lambda: execute(*ahead))[0],
        }

    def time_iree(self) -> Timing:
        module = self.directory / "program.vmfb"
        compile_ms, _ = milliseconds(
            lambda: execute(
                "iree-compile",
                self.program,
                "--iree-hal-target-device=local",
                "--iree-hal-local-target-device-backends=llvm-cpu",
                "--iree-llvmcpu-target-cpu=host",
                "--iree-opt-data-tiling",
                "--iree-input-demote-f64-to-f32=false",
                f"-o={module}",
            )
        )
        inputs = []
        for i, array in enumerate(self.inputs):
            array.tofile(self.directory / f"in{i}.bin")
            element = MLIR_TYPES.get(array.dtype.name) or f"{array.dtype.kind.replace('u', 'i')}{8 * array.itemsize}"
            inputs.append(f"--input={'x'.join([*map(str, array.shape), element])}=@{self.directory}/in{i}.bin")
        printed = execute(
            "iree-benchmark-module",
            f"--module={module}",
            "--device=local-task",
            "--function=main",
            "--time_unit=ms",
            "--benchmark_format=json",
            "--benchmark_min_time=0.15s",
            "--benchmark_repetitions=3",
            *inputs,
        )
        runs = [run["real_time"] for run in json.loads(printed)["benchmarks"] if run["run_type"] == "iteration"]
        return Timing(compile_ms, median(runs))
