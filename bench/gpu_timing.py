"""Time programs of a data-center GPU's sizes on the PJRT plugin and on XLA:GPU, with their arrays on the device.

./dev bench gpu runs this on a machine with an NVIDIA or AMD GPU. HLO_TARGET names our target.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable
from statistics import geometric_mean, median
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from backends import milliseconds
from workload import WORKLOADS, Array, Maker, integers, normal, weight
from yardstick import attend, conv, cross_entropy, transformer

CALL_COUNT = 20


def to_bf16(*arrays: Array) -> tuple[Array, ...]:
    return tuple(jax.tree.map(lambda x: x.astype(jnp.bfloat16), arrays))


def get_function(name: str) -> Callable[..., Any]:
    """Returns the function of the CPU workload `name`."""
    return WORKLOADS[name].make()[0]


def solve_cubic(a: Array) -> Array:
    return jax.lax.while_loop(
        lambda x: jnp.abs(x**3 + x - a).max() > 1e-3, lambda x: x - (x**3 + x - a) / (3 * x * x + 1), a
    )


def create_gpt_forward() -> tuple[Callable[..., Any], tuple[Any, ...]]:
    forward, parameters = transformer(6, 768, 16384)
    return forward, (*to_bf16(parameters), integers(16384, 2048))


def create_gpt_gradient() -> tuple[Callable[..., Any], tuple[Any, ...]]:
    forward, parameters = transformer(4, 768, 16384)
    gradient = jax.value_and_grad(lambda p, tokens, labels: cross_entropy(forward(p, tokens), labels))
    return gradient, (parameters, integers(16384, 1024), integers(16384, 1024))


PROGRAMS: dict[str, Maker] = {
    "fusion/softmax": lambda: (jax.nn.softmax, (normal(8192, 4096),)),
    "fusion/layer_norm_grad": lambda: (
        get_function("layer_norm_grad"),
        (normal(8192, 2048), normal(2048), normal(2048), normal(8192, 2048)),
    ),
    "fusion/adam_update": lambda: (get_function("adam_update"), (*normal(3, 1 << 24), normal(1 << 24) ** 2)),
    "fusion/cross_entropy_grad": lambda: (
        jax.value_and_grad(cross_entropy),
        (normal(1024, 32000), integers(32000, 1024)),
    ),
    "fusion/nbody_forces": lambda: (get_function("nbody_forces"), (normal(16384, 3), normal(16384) ** 2)),
    "fusion/column_sums": lambda: (lambda x: x.sum(0), (normal(16384, 2048),)),
    "loops/rk4_pendulums": lambda: (get_function("rk4_pendulums"), (normal(2, 8192, scale=0.5),)),
    "loops/heat_stencil": lambda: (get_function("heat_stencil"), (normal(4096, 4096),)),
    "loops/newton_until_converged": lambda: (solve_cubic, (normal(1 << 20, scale=100),)),
    "indexing/argsort_rows": lambda: (jnp.argsort, (normal(256, 16384),)),
    "indexing/sort_vector": lambda: (jnp.sort, (normal(1 << 24),)),
    "indexing/top_k": lambda: (lambda x: jax.lax.top_k(x, 40)[0], (normal(64, 128256),)),
    "indexing/cumsum_vector": lambda: (jnp.cumsum, (integers(50, 1 << 25),)),
    "indexing/graph_messages": lambda: (
        get_function("graph_messages"),
        (normal(200_000, 64), *integers(200_000, 2, 2_000_000), normal(2_000_000)),
    ),
    "dense/matmul_bf16": lambda: (jnp.matmul, to_bf16(normal(4096, 4096), weight(4096, 4096))),
    "dense/matmul_f32": lambda: (jnp.matmul, (normal(4096, 4096), weight(4096, 4096))),
    "dense/decode_matvec_bf16": lambda: (jnp.matmul, to_bf16(normal(4, 4096), weight(4096, 14336))),
    "dense/conv_3x3_bf16": lambda: (conv, to_bf16(normal(32, 56, 56, 256), weight(3, 3, 256, 256))),
    "dense/causal_attention_bf16": lambda: (attend, to_bf16(*normal(3, 4096, 16, 128))),
    "models/gpt_forward_bf16": create_gpt_forward,
    "models/gpt_gradient": create_gpt_gradient,
}


def time_program(function: Callable[..., Any], arguments: Any, platform: str) -> tuple[float, list[Array]]:
    """Returns the median milliseconds of a call, and its results."""
    jitted, resident = jax.jit(function), jax.device_put(arguments, jax.devices(platform)[0])
    results = [np.asarray(x) for x in jax.tree.leaves(jitted(*resident))]
    return median(milliseconds(lambda: jitted(*resident))[0] for _ in range(CALL_COUNT)), results


def is_close(actual: Array, expected: Array) -> bool:
    """Either side may multiply f32 matrices in TF32, which leaves about three digits."""
    if expected.dtype.kind in "iub":
        return np.array_equal(actual, expected)
    tolerance = 1e-2 if expected.itemsize > 2 else 6e-2
    actual, expected = actual.astype(np.float32), expected.astype(np.float32)
    return bool(np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", default="", help="regular expression over kind/name")
    parser.add_argument("--baseline", default="gpu", help="the JAX platform to compare with")
    # ./dev passes on the flags of gpu.py too.
    options, _ = parser.parse_known_args()
    # Both back ends need the device's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    print(f"{jax.devices('hlo')[0]!r} beside {jax.devices(options.baseline)[0].device_kind}")
    print(f"{'':34}{'XLA ms':>10}{'our ms':>10}{'XLA/ours':>10}")
    names = [name for name in PROGRAMS if re.search(options.only, name)]
    ratios = []
    for name in names:
        function, arguments = PROGRAMS[name]()
        xla_ms, expected = time_program(function, arguments, options.baseline)
        try:
            our_ms, actual = time_program(function, arguments, "hlo")
        except jax.errors.JaxRuntimeError as error:
            print(f"{name:34}FAILED {str(error)[:200]}", flush=True)
            continue
        is_right = all(map(is_close, actual, expected))
        print(f"{name:34}{xla_ms:10.3f}{our_ms:10.3f}{xla_ms / our_ms:9.2f}x{'' if is_right else ' WRONG'}", flush=True)
        if is_right:
            ratios.append(xla_ms / our_ms)
    print(f"{len(ratios)}/{len(names)} right")
    if ratios:
        print(f"XLA's time over ours: {geometric_mean(ratios):.2f}x in the geometric mean, {min(ratios):.2f}x at worst")
    sys.exit(len(ratios) < len(names))


if __name__ == "__main__":
    main()
