# ruff: noqa: F821 (lit defines `config`)
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

FIND_JAX = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('flax'))"

source, build = Path(__file__).parent, Path(config.build_dir)

config.name = "mlir-hlo-plugins"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]])

if "without-avx512" in lit_config.params:
    config.environment["HLO_RUN"] = str(build / "bin/hlo-run")
    config.environment["PATH"] = os.pathsep.join([str(source / "Inputs/without-avx512"), config.environment["PATH"]])

config.available_features.add(platform.machine())
if config.package_python:
    config.available_features.add("python-package")
    if subprocess.run([config.package_python, "-c", FIND_JAX]).returncode == 0:
        config.available_features.add("jax")
# ./dev torch installs this, which is too large for every run.
if torch_python := lit_config.params.get("torch-python"):
    config.available_features.add("torch")
    config.substitutions.append(("%torch", f"env PYTHONPATH={build / 'python'} {torch_python}"))
# ./dev test downloads these.
downloads = {"gpt2": ["gpt2/model.safetensors", "gpt2/tokenizer.json"], "pjrt-headers": ["pjrt-headers"]}
config.available_features.update(name for name, paths in downloads.items() if all((build / p).exists() for p in paths))
# ./dev test gives it on a machine with a GPU.
if gpu_target := lit_config.params.get("gpu-target"):
    config.available_features.add("gpu")
    config.substitutions.append(("%gpu_target", gpu_target))
if shutil.which("mlir-opt-19"):
    config.available_features.add("mlir-19")
if asan := lit_config.params.get("asan"):
    # LLVM is not instrumented, so what its headers tell ASan about its containers is wrong.
    checks = "detect_leaks=0:allow_user_poisoning=0:detect_container_overflow=0:verify_asan_link_order=0"
    # Tests expect a refused allocation to be an error, and a guard page to end the process by a signal.
    config.environment.update(LD_PRELOAD=asan, ASAN_OPTIONS=checks + ":allocator_may_return_null=1:handle_segv=0")
    config.environment["LD_LIBRARY_PATH"] = str(Path(asan).parent)  # For an installed copy, which has no path to it.
    config.available_features.add("sanitize")
elif config.system_libstdcxx:
    config.available_features.add("system-libstdcxx")


def load(plugin):
    path = build / "lib" / f"{plugin}.so"
    return f"--load-dialect-plugin={path} --load-pass-plugin={path}"


# As any user and on any number of cores, on this machine alone and over shared memory.
mpirun = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 120 --mca plm isolated"
    " --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none"
    " --mca odls_base_sigkill_timeout 0"
)

config.substitutions += [
    ("%mpirun", mpirun),
    ("%jax", f"env JAX_PLATFORMS=hlo,cpu PYTHONPATH={build / 'python'} {config.package_python} -B"),
    ("%load_plugins", f"{load('HLOPlugin')} {load('ROCDLPlugin')}"),
    ("%load_rocdl", load("ROCDLPlugin")),
    ("%vulkan", "env VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation"),
    ("%build", str(build)),
    ("%system_libstdcxx", config.system_libstdcxx),
    ("%cmake", config.cmake),
    ("%llvm_lib", config.llvm_library_dir),
    ("%package_python", config.package_python),
    ("%python", sys.executable),
    ("%root", str(source.parent)),
]
