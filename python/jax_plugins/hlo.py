"""Registers libhlo_pjrt.so with JAX as the platform `hlo`. JAX imports this module and calls `initialize`."""

import ctypes
import functools
import math
import re
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from jax._src import xla_bridge
from jaxlib import xla_client

PLATFORM_NAME = "hlo"


class TransferCounts(NamedTuple):
    copies_to_device: int
    bytes_to_device: int
    copies_to_host: int
    bytes_to_host: int


def get_transfer_counts(device: Any) -> TransferCounts:
    """The copies between the host's memory and that of a `jax.Device` so far. The CPU makes none."""
    if not hasattr(device, "hlo_handle"):
        raise ValueError(f"{device!r} is not a device of the platform '{PLATFORM_NAME}'")
    counts = (ctypes.c_uint64 * len(TransferCounts._fields))()
    ctypes.CDLL(str(find_library())).hlo_pjrt_get_transfer_counts(ctypes.c_void_p(device.hlo_handle), counts)
    return TransferCounts(*counts)


@functools.cache
def find_dtype(element_type: str) -> np.dtype[Any]:
    """`element_type` is in MLIR's syntax."""
    names = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128"}
    prefixes = {"i": "int", "si": "int", "ui": "uint", "f": "float", "bf": "bfloat"}
    name = names.get(element_type) or re.sub("^[a-z]+", lambda prefix: prefixes[prefix[0]], element_type)
    name = name.replace("E", "_e").lower()
    return np.dtype(getattr(ml_dtypes, name, name))


def view_array(description: str) -> tuple[np.ndarray[Any, Any] | None, int]:
    """Returns the array at "TYPE BIT_WIDTH ADDRESS SIZE...", or None for a token; and its bit width."""
    element_type, *numbers = description.split()
    bit_width, address, *shape = map(int, numbers)
    if element_type == "token":
        return None, bit_width
    dtype = find_dtype(element_type)
    memory = (ctypes.c_char * (dtype.itemsize * math.prod(shape))).from_address(address)
    return np.frombuffer(memory, dtype).reshape(shape), bit_width


def clear_padding(array: np.ndarray[Any, Any], bit_width: int) -> np.ndarray[Any, Any]:
    """Clears the unused bits of sub-byte elements, in place."""
    if bit_width < 8:
        array.view(np.uint8)[...] &= (1 << bit_width) - 1
    return array


def run_callback(callback: Callable[..., Any], descriptions: str, operand_count: int) -> bytes:
    """The library calls this with a line for each operand and result. Returns the error, which may be empty."""
    try:
        views = list(map(view_array, descriptions.splitlines()))
        # The callback may keep its arguments, so they are copies.
        arguments = [view if view is None else clear_padding(view.copy(), bits) for view, bits in views[:operand_count]]
        for (view, bits), result in zip(views[operand_count:], callback(*arguments), strict=True):
            if view is not None:
                view[...] = result
                clear_padding(view, bits)
    except BaseException:
        return traceback.format_exc().encode(errors="replace")
    return b""


def find_library() -> Path:
    """The library is inside `mlir_hlo` in a wheel, and beside `python/` in a build tree or an install tree."""
    python_directory = Path(__file__).resolve().parents[1]
    in_wheel = python_directory / "mlir_hlo/lib/libhlo_pjrt.so"
    return in_wheel if in_wheel.exists() else python_directory.parent / "lib/libhlo_pjrt.so"


def create_client() -> Any:
    if not xla_client.pjrt_plugin_loaded(PLATFORM_NAME):
        xla_client.load_pjrt_plugin_dynamically(PLATFORM_NAME, str(find_library()))
    options = {"cpu_device_count": max(xla_bridge.num_cpu_devices.value, 1)}
    return xla_bridge.make_pjrt_c_api_client(PLATFORM_NAME, options)


def initialize() -> None:
    # XLA:CPU has priority 0, so it stays the default. Unlike `register_plugin`, this loads the library only if
    # JAX_PLATFORMS allows the platform, and a failure to load it breaks only the scripts that ask for it.
    xla_bridge.register_backend_factory(PLATFORM_NAME, create_client, priority=-1, fail_quietly=True)
