"""Stops a pipeline after every pass, and checks that what each one printed resumes to the source's results."""

import argparse
import os
import re
import shlex
import subprocess
import sys

# For each target of hlo-run: its pipeline, and the pipeline's options.
PIPELINES = {
    "cpu": ("hlo-to-cpu", ""),
    "rocdl-emu": ("hlo-to-rocdl", "chip=gfx942"),
    "vulkan": ("hlo-to-spirv", ""),
    "cuda": ("hlo-to-nvvm", "chip=sm_80"),
}
PRINT_FLAGS = ["--mlir-print-ir-after-all", "--mlir-print-ir-module-scope", "--mlir-disable-threading"]


def run_command(command: list[str], stdin: bytes = b"", context: str = "") -> subprocess.CompletedProcess[bytes]:
    result = subprocess.run(command, input=stdin, capture_output=True)
    if result.returncode:
        errors = [line for line in result.stderr.decode(errors="replace").splitlines() if "error" in line]
        sys.exit("\n".join([f"{context}status {result.returncode} from {shlex.join(command)}", *errors]))
    return result


def collect_snapshots(command: list[str]) -> dict[str, str]:
    """Maps each distinct module that a pass leaves to that pass. A function pass is also stopped halfway."""
    log = run_command([*command, *PRINT_FLAGS, "-o", "/dev/null"]).stderr.decode()
    _, *parts = re.split(r"^// -----// IR Dump After (\S+)(.*)\n", log, flags=re.MULTILINE)
    # Function passes take turns on each function, so one run of theirs lasts until the next module pass.
    modules_by_run: dict[tuple[str, int], list[str]] = {}
    module_pass_count = 0
    for name, header, module in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        module_pass_count += "('builtin.module'" in header
        modules_by_run.setdefault((name, module_pass_count), []).append(module)
    snapshots: dict[str, str] = {}
    for (name, _), modules in modules_by_run.items():
        for module in (modules[(len(modules) - 1) // 2], modules[-1]):
            snapshots.setdefault(module, name)
    return snapshots


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=PIPELINES, default="cpu")
    parser.add_argument("--options", default="", help="for the pipeline")
    parser.add_argument("source")
    arguments = parser.parse_args()
    pipeline, options = PIPELINES[arguments.target]
    options = f"{options} {arguments.options}".strip()
    compile_command = ["mlir-hlo-opt", f"--{pipeline}={options}"]
    resume_command = ["hlo-run", "-", "--test", "--rtol=0", "--atol=0", f"--compare={arguments.source}"]
    resume_command += [f"--target={arguments.target}", "--baseline-target=cpu", f"--options={options}"]
    # Nothing here can run PTX, so the pipeline only has to finish.
    resume_command = compile_command if arguments.target == "cuda" else resume_command

    snapshots = collect_snapshots([*compile_command, arguments.source])
    assert len(snapshots) >= 5, f"only {len(snapshots)} passes printed their IR"
    # Text and bytecode take turns; the size of the source decides which starts.
    for index, (module, name) in enumerate(snapshots.items(), start=os.path.getsize(arguments.source)):
        data = module.encode()
        if index % 2:
            data = run_command(["mlir-hlo-opt", "--emit-bytecode"], data, f"after {name}: ").stdout
        run_command(resume_command, data, f"after {name}, as {'bytecode' if index % 2 else 'text'}: ")


if __name__ == "__main__":
    main()
