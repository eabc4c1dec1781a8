"""Runs each public function of a file on XLA:CPU, and has hlo-run expect its results. Needs jax."""

import os
import re
import subprocess
import sys

# No fused multiply-add, no extra precision and no algebraic rewriting, so that each op rounds as written.
os.environ["XLA_FLAGS"] = (
    "--xla_cpu_max_isa=AVX --xla_allow_excess_precision=false --xla_cpu_enable_fast_min_max=false"
    " --xla_backend_optimization_level=1"
)

import jax
import numpy as np
from jax._src.interpreters.mlir import make_ir_context
from jax.extend.backend import get_backend, get_compile_options
from jaxlib.mlir import ir


def literal(array):
    flat = array.ravel()
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    widest = np.float64 if "float" in flat.dtype.name else np.uint64 if "uint" in flat.dtype.name else np.int64
    return ",".join(map(str, flat.astype(widest).tolist()))


def literals(arrays):
    return ir.ArrayAttr.get([ir.StringAttr.get(literal(array)) for array in arrays])


def main():
    *run_flags, path = sys.argv[1:]
    jax.config.update("jax_enable_x64", True)
    backend = get_backend("cpu")
    with make_ir_context(), ir.Location.unknown(), open(path) as file:
        module = ir.Module.parse(file.read())
        functions = {op.sym_name.value: op for op in module.body.operations}
        for name, function in functions.items():
            if "sym_visibility" in function.attributes:
                continue
            text = "\n".join(str(op) for other, op in functions.items() if re.fullmatch(rf"{name}(_\d+)?", other))
            text = text.replace(f"@{name}(", "@main(")
            executable = backend.compile_and_load(text, backend.devices()[:1], get_compile_options(1, 1))
            random = np.random.default_rng(0)
            inputs = [np.float32(random.uniform(-1, 1, ir.ShapedType(t).shape)) for t in function.type.inputs]
            results = executable.execute([jax.device_put(x) for x in inputs])
            function.attributes["hlo.inputs"] = literals(inputs)
            function.attributes["hlo.expect"] = literals(map(np.asarray, results))
        text = str(module)
    command = ["hlo-run", "-", "--test", "--rtol=0", "--atol=0", *run_flags]
    return subprocess.run(command, input=text, text=True).returncode


if __name__ == "__main__":
    sys.exit(main())
