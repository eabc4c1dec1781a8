"""Writes the bytecode files of this folder with jaxlib 0.10.2 and 0.12.2. The tests themselves need no jax."""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

HERE = Path(__file__).parent


def parse(name):
    return ir.Module.parse((HERE / f"{name}.mlir").read_text())


def write(name, data):
    (HERE / f"{name}.mlirbc").write_bytes(data)


with make_ir_context() as context:
    # The only way to have jaxlib load the quant dialect.
    stablehlo.deserialize_portable_artifact(context, stablehlo.serialize_portable_artifact_str("", "1.0.0"))
    if jax.__version__ == "0.12.2":
        with (HERE / "dot.versioned.mlirbc").open("wb") as file:
            parse("dot").operation.write_bytecode(file)
        write("opset-1.0.1.27.0", stablehlo.serialize_portable_artifact(parse("opset-1.0"), "1.27.0"))
        sys.exit()
    for name, version in [("sdy", "1.17.0"), ("opset-1.0", "1.0.0"), ("opset-1.0", "1.17.0"), ("opset-1.17", "1.17.0")]:
        write(f"{name}.{version}", stablehlo.serialize_portable_artifact(parse(name), version, name == "sdy"))
    for name in ["opset-1.0", "chlo", "f8"]:
        with (HERE / f"{name}.plain.mlirbc").open("wb") as file:
            parse(name).operation.write_bytecode(file)

# Keeps the paths of this checkout out of the file.
jax.config.update("jax_traceback_in_locations_limit", 0)


def largest(x, y):
    return jax.lax.top_k(jnp.cumsum(x + y), 2)


vector = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n", constraints=["n >= 2"]), jnp.float32)
write("export", jax.export.export(jax.jit(largest))(vector, vector).mlir_module_serialized)
