"""Runs a JAX export with hlo-run."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

BUILT = Path(__file__).parents[2] / "build" / "bin" / "hlo-run"


def run(tool: Path, exported: Any, inputs: Sequence[Any]) -> list[np.ndarray]:
    """Hands `tool` the portable artifact of `exported` and its flattened inputs; returns the results."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        program = directory / "model.mlirbc"
        program.write_bytes(exported.mlir_module_serialized)
        command = [str(tool), str(program)]
        # An export drops the arguments that it does not use.
        for index in exported.module_kept_var_idx:
            np.save(directory / f"in{index}.npy", inputs[index])
            command.append(f"--input={directory}/in{index}.npy")
        outputs = [directory / f"out{index}.npy" for index in range(len(exported.out_avals))]
        subprocess.run([*command, *(f"--output={path}" for path in outputs)], check=True)
        return [np.load(path) for path in outputs]
