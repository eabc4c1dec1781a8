"""Partitions a transformer's training step, and compares its values, traffic and memory with XLA's."""

import argparse
import math
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

WIDTH, HEAD_COUNT, LAYER_COUNT, LENGTH, VOCABULARY = 128, 8, 2, 32, 512
# For each kind of parallelism: the mesh axes of the batch, of fully sharded parameters, and of tensor parallelism.
STRATEGIES: dict[str, tuple[Any, Any, Any]] = {
    "data": (("x", "y"), None, None),
    "fsdp": (("x", "y"), ("x", "y"), None),
    "tensor": (None, None, ("x", "y")),
    "mixed": ("x", "x", "y"),
}
# The bytes that a device receives, per byte of the result, in a group of `n`.
SHARES = {
    "all-gather": lambda n: (n - 1) / n,
    "all-reduce": lambda n: 2 * (n - 1) / n,
    "all-to-all": lambda n: (n - 1) / n,
    "collective-permute": lambda n: 1,
    "reduce-scatter": lambda n: n - 1,
}


def normalize(x: Any, scale: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * scale


def compute_loss(weights: Any, tokens: Any, head_count: int) -> Any:
    x = weights["embedding"][tokens[:, :-1]]
    for layer in weights["layers"]:
        h = normalize(x, layer["norm1"])
        q, k, v = ((h @ layer[name]).reshape(*h.shape[:2], head_count, -1) for name in "qkv")
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / math.sqrt(q.shape[-1])
        scores = jnp.where(jnp.tri(LENGTH, dtype=bool), scores, -1e9)
        x += jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v).reshape(x.shape) @ layer["out"]
        x += jax.nn.gelu(normalize(x, layer["norm2"]) @ layer["up"]) @ layer["down"]
    logits = jax.nn.log_softmax(x @ weights["head"])
    return -jnp.take_along_axis(logits, tokens[:, 1:, None], axis=-1).mean()


def build_step(strategy: str, device_count: int) -> tuple[Any, Any]:
    """Returns the jitted step, and the shapes of its arguments. Sizes grow so that every shard exists."""
    batch, fsdp, tensor = STRATEGIES[strategy]
    rows = 2 ** math.ceil(math.log2(device_count) / 2)
    mesh = Mesh(np.array(jax.devices()[:device_count]).reshape(rows, -1), ("x", "y"))
    head_count = max(HEAD_COUNT, device_count)
    width, vocabulary = max(WIDTH, 2 * head_count), max(VOCABULARY, device_count)

    def describe(shape: tuple[int, ...], *axes: Any, dtype: Any = jnp.float32) -> Any:
        return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, P(*axes)))

    layer = {name: describe((width, width), fsdp, tensor) for name in "qkv"}
    layer |= {"out": describe((width, width), tensor, fsdp), "up": describe((width, 4 * width), fsdp, tensor)}
    layer |= {
        "down": describe((4 * width, width), tensor, fsdp),
        "norm1": describe((width,)),
        "norm2": describe((width,)),
    }
    weights = {"embedding": describe((vocabulary, width), tensor, fsdp), "layers": [layer] * LAYER_COUNT}
    weights["head"] = describe((width, vocabulary), fsdp, tensor)
    tokens = describe((max(32, 2 * device_count if batch else 0), LENGTH + 1), batch, dtype=jnp.int32)

    def step(weights: Any, tokens: Any) -> Any:
        loss, gradients = jax.value_and_grad(compute_loss)(weights, tokens, head_count)
        return jax.tree.map(lambda weight, gradient: weight - 0.1 * gradient, weights, gradients), loss

    outputs = jax.tree.map(lambda leaf: leaf.sharding, (weights, describe(())))
    return jax.jit(step, out_shardings=outputs), (weights, tokens)


def count_xla_traffic(text: str, device_count: int) -> float:
    total = 0.0
    for types, kind, rest in re.findall(rf"= (.*?) ({'|'.join(SHARES)})\((.*)", text):
        if match := re.search(r"replica_groups=\[\d+,(\d+)\]", rest):
            size = int(match[1])
        elif match := re.search(r"replica_groups=\{\{([\d,]+)\}", rest):
            size = match[1].count(",") + 1
        elif match := re.search(r"replica_groups=mesh\[(.*?)\].*? \{(.*?)\}", rest):
            sizes = dict(re.findall(r"'(\w+)'=(\d+)", match[1]))
            size = math.prod(
                int(part or sizes[name]) for name, part in re.findall(r"'(\w+)'(?::\(\d+\)(\d+))?", match[2])
            )
        else:
            size = device_count
        for bits, shape in re.findall(r"[a-z]+?(\d*)\[([\d,]*)\]", types):
            total += SHARES[kind](size) * int(bits or 8) / 8 * math.prod(map(int, filter(None, shape.split(","))))
    return total


def count_our_traffic(path: Path) -> float:
    text = run_tool("mlir-hlo-opt", path, "--hlo-inline", "--hlo-split-shards", "--mlir-print-op-generic")
    total = 0.0
    # The result type follows the attributes, or else the region.
    pattern = r'"mhlo\.(all_\w+|reduce_scatter|collective_permute)".*?tensor<\d+x(\d+)xi64>'
    pattern += r".*?(?:^ *\}\)|\}>) : \S+ -> tensor<(\S*)>"
    for kind, size, result in re.findall(pattern, text, re.DOTALL | re.MULTILINE):
        *shape, element = result.split("x")
        element_bytes = math.ceil(int(re.sub(r"\D", "", element)) / 8)
        total += SHARES[kind.replace("_", "-")](int(size)) * element_bytes * math.prod(map(int, shape))
    return total


def get_arena_bytes(path: Path) -> int:
    text = run_tool("mlir-hlo-opt", path, "--hlo-inline", "--hlo-split-shards", "--hlo-to-cpu=compile-to=kernels")
    return max(map(int, re.findall(r"hlo.temporary_bytes = (\d+)", text)))


def run_tool(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def run_on_ranks(path: Path, step: Any, shapes: Any, device_count: int) -> int:
    """Checks the values against JAX's. Returns the peak memory of a rank, results included."""
    generator = np.random.default_rng(0)

    def draw(leaf: Any) -> Any:
        if leaf.dtype == jnp.int32:
            return generator.integers(VOCABULARY, size=leaf.shape, dtype=np.int32)
        return generator.standard_normal(leaf.shape, dtype=np.float32) / math.sqrt(leaf.shape[0])

    arguments = jax.tree.map(draw, shapes)
    results = step(*jax.device_put(arguments, jax.tree.map(lambda leaf: leaf.sharding, shapes)))
    np.savez(path.parent / "inputs.npz", *jax.tree.leaves(arguments))
    np.savez(path.parent / "results.npz", *jax.tree.leaves(results))
    mpirun = [*shlex.split(os.environ.get("MPIRUN", "mpirun --oversubscribe")), "-n", device_count]
    files = [f"--input={path.parent}/inputs.npz", f"--expect={path.parent}/results.npz"]
    output = run_tool(*mpirun, "hlo-run", path, *files, "--rtol=1e-4", "--atol=1e-5", "--benchmark=1")
    return max(map(int, re.findall(r"results included: (\d+)", output)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Set MPIRUN to change how the ranks start.")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4, 8, 64, 512], help="powers of two")
    parser.add_argument("--max-run-ranks", type=int, default=8, help="larger programs are only counted")
    parser.add_argument("--only", choices=STRATEGIES, nargs="+", default=list(STRATEGIES))
    parser.add_argument("--keep", type=Path, help="a directory for the programs")
    arguments = parser.parse_args()
    jax.config.update("jax_num_cpu_devices", max(arguments.ranks))

    print("| ranks | sharding | bytes received | over XLA's | peak memory | over XLA's |\n|--:|---|--:|--:|--:|--:|")
    for device_count in arguments.ranks:
        for strategy in arguments.only:
            step, shapes = build_step(strategy, device_count)
            lowered = step.lower(*shapes)
            compiled = lowered.compile()
            with tempfile.TemporaryDirectory() as directory:
                path = Path(arguments.keep or directory) / f"{strategy}-{device_count}.mlir"
                path.write_text(lowered.as_text())
                traffic = count_our_traffic(path)
                ratio = traffic / count_xla_traffic(compiled.as_text(), device_count)
                memory = compiled.memory_analysis()
                if device_count <= arguments.max_run_ranks:
                    peak = run_on_ranks(path, step, shapes, device_count)
                else:
                    peak = get_arena_bytes(path) + memory.output_size_in_bytes
                peak_ratio = peak / (memory.temp_size_in_bytes + memory.output_size_in_bytes)
                cells = f"{traffic:,.0f} | {ratio:.2f} | {peak:,} | {peak_ratio:.2f}"
                print(f"| {device_count} | {strategy} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
