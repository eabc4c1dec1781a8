"""Checks that the plugin's memory stays flat over many calls and compiles. Run it by ./dev jax-checks."""

import gc
import mmap
import sys
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp

#: Of the growth over the second half of the repetitions; the first half fills the caches.
MAX_GROWTH_MIB = 4


def read_resident_mib() -> float:
    jax.clear_caches()
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def measure_growth(action: Callable[[int], object], count: int) -> float:
    sizes = []
    for half in range(count // 2), range(count // 2, count):
        for index in half:
            action(index)
            # JAX itself keeps up to thousands of traces.
            if index % (count // 20) == 0:
                jax.clear_caches()
        sizes.append(read_resident_mib())
    return sizes[1] - sizes[0]


def compile_program(index: int) -> None:
    """Every program is different, and every fourth fails."""
    is_refused = index % 4 == 0
    finish = jax.ffi.ffi_call("missing", jax.ShapeDtypeStruct((), jnp.float32)) if is_refused else jnp.sum
    try:
        jax.jit(lambda x: finish(jnp.tanh(x * index)))(jnp.ones(8)).block_until_ready()
    except jax.errors.JaxRuntimeError:
        if not is_refused:
            raise
    else:
        assert not is_refused


def main() -> None:
    increment, x = jax.jit(lambda x: x + 1), jnp.ones(1024)
    growths = {
        "100,000 calls": measure_growth(lambda _: increment(x).block_until_ready(), 100_000),
        "2,000 compiles": measure_growth(compile_program, 2000),
    }
    for name, growth in growths.items():
        print(f"{name}: resident memory grew by {growth:.1f} MiB over the second half")
    sys.exit(max(growths.values()) > MAX_GROWTH_MIB)


if __name__ == "__main__":
    main()
