"""Time JAX on the plugin and on XLA:CPU, each in processes of its own. Run it by ./dev bench jax."""

import argparse
import importlib
import itertools
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

PLATFORMS = {"plugin": "hlo,cpu", "XLA:CPU": "cpu"}


def time_trivial_call(options: argparse.Namespace) -> float:
    increment, x, call_count = jax.jit(lambda x: x + 1), jnp.ones(16), 20_000
    seconds = timeit.repeat(lambda: increment(x).block_until_ready(), number=call_count, repeat=5)
    return 1e6 * min(seconds) / call_count


def time_cold_operations(options: argparse.Namespace) -> float:
    """25 operations on 8 shapes, each called once."""
    operations: list[Callable[[Any], Any]] = [
        *(jnp.exp, jnp.log, jnp.tanh, jnp.sqrt, jnp.sin, jnp.abs, jnp.negative, jnp.floor, jnp.isnan),
        *(jnp.sum, jnp.max, jnp.mean, jnp.argmax, jnp.cumsum, jnp.transpose, jnp.ravel, jnp.sort, jnp.flip),
        lambda x: x + x,
        lambda x: x * 2,
        lambda x: x > 0.5,
        lambda x: x[1:],
        lambda x: x.astype(jnp.int32),
        lambda x: jnp.concatenate([x, x]),
        lambda x: jnp.inner(x, x),
    ]
    generator = np.random.default_rng(0)
    arrays = [jax.device_put(generator.random((4 + 3 * index, 8 + index), np.float32)) for index in range(8)]
    start = time.perf_counter()
    for array, operation in itertools.product(arrays, operations):
        operation(array).block_until_ready()
    return 1e3 * (time.perf_counter() - start)


def time_donated_update(options: argparse.Namespace) -> float:
    update = jax.jit(lambda table, row, index: table.at[index].set(row), donate_argnums=0)
    table, row, seconds = jnp.zeros((1 << 18, 1 << 10)), jnp.ones(1 << 10), []
    address = table.unsafe_buffer_pointer()
    for index in range(200):
        start = time.perf_counter()
        table = update(table, row, index).block_until_ready()
        seconds.append(time.perf_counter() - start)
    if table.unsafe_buffer_pointer() != address:
        sys.exit("error: the donated array was copied")
    return 1e6 * median(seconds)


def time_gpt2_token(options: argparse.Namespace) -> float:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "examples/jax"))
    gpt2, token_count = importlib.import_module("gpt2"), 100
    weights, tokenizer = gpt2.load_model(options.model or gpt2.DEFAULT_MODEL)
    tokens = gpt2.generate_tokens(weights, tokenizer.encode("The quickest way to learn").ids, token_count + 1)
    next(tokens).block_until_ready()
    start = time.perf_counter()
    jax.block_until_ready(list(tokens))
    return 1e3 * (time.perf_counter() - start) / token_count


BENCHMARKS = {
    "call": ("A trivial jitted call, µs", time_trivial_call),
    "eager": ("200 different eager operations, cold, ms", time_cold_operations),
    "update": ("A row of a donated 1 GiB array, µs", time_donated_update),
    "gpt2": ("A token of GPT-2, ms", time_gpt2_token),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench jax", description=__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, action="append", help="run this benchmark; may be repeated")
    parser.add_argument("--repetitions", type=int, default=3, help="processes for each figure, which is their median")
    parser.add_argument("--model", default="", help="GPT-2's directory, or its name on Hugging Face")
    parser.add_argument("--measure", choices=BENCHMARKS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(BENCHMARKS[options.measure][1](options))
        return

    print("| benchmark | plugin | XLA:CPU | speed-up |\n|---|--:|--:|--:|")
    for name in options.only or BENCHMARKS:
        command = [sys.executable, __file__, f"--measure={name}", f"--model={options.model}"]
        times: dict[str, list[float]] = {label: [] for label in PLATFORMS}
        for _, (label, platforms) in itertools.product(range(options.repetitions), PLATFORMS.items()):
            times[label].append(float(subprocess.check_output(command, env=os.environ | {"JAX_PLATFORMS": platforms})))
        plugin, xla = map(median, times.values())
        print(f"| {BENCHMARKS[name][0]} | {plugin:.1f} | {xla:.1f} | {xla / plugin:.2f} |", flush=True)


if __name__ == "__main__":
    main()
