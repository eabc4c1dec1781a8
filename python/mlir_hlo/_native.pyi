from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

class Error(Exception):
    """A program or an input is wrong, or a run failed. The text holds the compiler's diagnostics."""

class Value:
    @property
    def type(self) -> str: ...
    @property
    def op(self) -> Operation | None:
        """The op that defines the value; None for an argument."""

class Operation:
    @property
    def name(self) -> str: ...
    @property
    def operands(self) -> list[Value]: ...
    @property
    def results(self) -> list[Value]: ...
    @property
    def attributes(self) -> dict[str, Any]:
        """Numbers, strings, lists, dicts and NumPy arrays; any other attribute as its text."""

    @property
    def regions(self) -> list[list[Operation]]: ...
    def walk(self) -> list[Operation]:
        """The ops inside, each before those that it holds."""

class Module:
    """A verified program. It never changes."""

    def __bytes__(self) -> bytes: ...
    def walk(self) -> list[Operation]: ...
    def run_passes(self, pipeline: str, /) -> Module:
        """Returns the result of passes such as "stablehlo-legalize-to-hlo,canonicalize"."""

class Handle:
    """A value of the function that `build` is building."""

    @property
    def type(self) -> str: ...

class Device:
    """The CPU, or one GPU. `str` gives a label such as "cuda:1"."""

    def create_buffer(self, array: Any, /) -> Buffer:
        """Copies a NumPy array or a `Buffer` to this device."""

    @property
    def name(self) -> str: ...
    @property
    def bytes_in_use(self) -> int: ...
    @property
    def transfer_counts(self) -> dict[str, int]:
        """`copies_to_device`, `bytes_to_device`, `copies_to_host` and `bytes_to_host` so far."""

class Buffer:
    """An array on a device. `np.asarray` copies it to the host."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]: ...
    @property
    def device(self) -> Device: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def is_deleted(self) -> bool:
        """Whether it has been donated to a call."""

class Function:
    """A compiled function. It releases the GIL, and several threads may call it at once."""

    def __init__(
        self, program: bytes, function: str, target: str, chip: str, options: str, device_index: int, /
    ) -> None: ...
    def __call__(self, *arrays: Any) -> Any:
        """Takes buffers, or NumPy or DLPack arrays. Returns a NumPy array, or a tuple unless there is one result."""

    def call_on_device(self, *arrays: Any) -> Any:
        """As a call, but each result is a `Buffer`."""

    def call_with_callbacks(
        self,
        *arrays: Any,
        on_send: Callable[[int | None, np.ndarray[Any, Any]], object] | None = None,
        on_receive: Callable[[int | None], Any] | None = None,
    ) -> Any:
        """As a call, for a program with transfers to the host. The channel of an infeed or outfeed is None."""

    @property
    def device(self) -> Device: ...
    @property
    def signature(self) -> str: ...

def parse(program: bytes, /) -> Module: ...
def build(name: str, body: Callable[..., Any], argument_types: Sequence[str], /) -> Module: ...
def build_op(name: str, /, *arguments: Any) -> Any: ...
def set_thread_count(count: int, /) -> None:
    """Sets the threads of each call; 0 restores one for each core."""
