"""Builds, inspects, compiles and runs HLO programs.

>>> double = mlir_hlo.compile(mlir_hlo.build(lambda x: stablehlo.add(x, x), "tensor<2xf32>"))
>>> double(np.float32([1, 2]))
array([2., 4.], dtype=float32)
"""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._native import Buffer, Device, Error, Function, Handle, Module, Operation, Value, set_thread_count

__all__ = [
    "Buffer",
    "Device",
    "Error",
    "Function",
    "Handle",
    "Module",
    "Operation",
    "Value",
    "build",
    "compile",
    "jit",
    "parse",
    "set_thread_count",
]

#: MLIR text, bytecode such as that of a JAX export, or the path of either.
Source = str | bytes | os.PathLike[str]


def _read(source: Source | Module) -> bytes:
    if isinstance(source, os.PathLike):
        return Path(source).read_bytes()
    return source.encode() if isinstance(source, str) else bytes(source)


def parse(source: Source) -> Module:
    """Reads and verifies a program."""
    return _native.parse(_read(source))


def build(body: Callable[..., Handle | Sequence[Handle]], *argument_types: str, name: str = "main") -> Module:
    """Makes a module of one function. `body` gets its arguments, calls op builders, and returns its results."""
    return _native.build(name, body, argument_types)


def compile(
    program: Source | Module,
    *,
    function: str = "",
    target: str = "cpu",
    chip: str = "",
    options: str = "",
    device: int = 0,
) -> Function:
    """Compiles a program. The keywords mean what the flags of hlo-run do."""
    return Function(_read(program), function, target, chip, options, device)


def jit(function: Callable[..., Any], **settings: Any) -> Callable[..., Any]:
    """Runs a JAX function through `compile`, once for each structure and shape of its arguments.

    Arguments and results are pytrees; the leaves of the results are NumPy arrays, or JAX's typed PRNG keys.
    """
    import jax

    jitted = jax.jit(function, keep_unused=True)
    cache: dict[Any, tuple[Function, list[np.ndarray[Any, Any]], Any]] = {}

    def is_key(dtype: Any) -> bool:
        return bool(jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key))

    def to_array(value: Any) -> np.ndarray[Any, Any]:
        dtype = jax.typeof(value).dtype
        return np.asarray(jax.random.key_data(value)) if is_key(dtype) else np.asarray(value, dtype)

    def from_array(array: np.ndarray[Any, Any], dtype: Any) -> Any:
        return jax.random.wrap_key_data(array, dtype=dtype) if is_key(dtype) else array

    def compile_for(arguments: Any, keywords: Any) -> tuple[Function, list[np.ndarray[Any, Any]], Any]:
        # For another platform, JAX would emit calls of that vendor's libraries.
        lowered = jitted.trace(*arguments, **keywords).lower(lowering_platforms=("cpu",))
        # Large constants of the closure become leading arguments, marked `jax.const`. No public API gives them.
        constants = [to_array(constant) for constant in lowered._lowering.const_args]
        return compile(lowered.as_text(), **settings), constants, jax.tree.flatten(lowered.out_info)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        leaves, structure = jax.tree.flatten((arguments, keywords))
        signature = structure, tuple(map(jax.typeof, leaves))
        if signature not in cache:
            cache[signature] = compile_for(arguments, keywords)
        compiled, constants, (result_types, result_structure) = cache[signature]
        results = compiled(*constants, *map(to_array, leaves))
        arrays = results if isinstance(results, tuple) else [results]
        return result_structure.unflatten(
            from_array(array, result_type.dtype) for array, result_type in zip(arrays, result_types, strict=True)
        )

    return call
