"""PyTorch: the back end of `torch.compile(model, backend="hlo")`, and an export for hlo-run."""

import functools
import logging
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from functorch.compile import make_boxed_func, min_cut_rematerialization_partition
from torch._dynamo.backends.common import aot_autograd
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from . import Error, compile
from ._torch_convert import Normalizer, can_convert, convert_function
from ._torch_decompositions import get_decomposition_table
from ._torch_segments import get_operator, is_metadata, split_graph

__all__ = ["compile_graph", "export"]

_logger = logging.getLogger(__name__)
#: For each segment of a graph.
_MAX_CACHED_SIGNATURES = 256


def _get_memory_order(strides: Sequence[int]) -> list[int]:
    """The dimensions from the slowest varying to the fastest."""
    return sorted(range(len(strides)), key=lambda dim: -strides[dim])


def _invert_order(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


class _TensorType(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype


def _compile_for_signature(segment: GraphModule, settings: dict[str, Any], *signature: Any) -> Callable[..., Any]:
    """Tensors cross in the order of their memory and the program transposes them, so a dense one is never copied."""
    types = {index: entry for index, entry in enumerate(signature) if isinstance(entry, _TensorType)}
    orders = {index: _get_memory_order(entry.strides) for index, entry in types.items()}
    examples = [
        torch.empty([types[i].shape[dim] for dim in orders[i]], dtype=types[i].dtype, device="meta") for i in types
    ]
    normalizer = Normalizer(segment)
    result_types: list[_TensorType] = []

    def run_segment(*tensors: torch.Tensor) -> list[torch.Tensor]:
        arguments = list(signature)
        for (index, order), tensor in zip(orders.items(), tensors, strict=True):
            arguments[index] = tensor.permute(_invert_order(order))
        results = normalizer.run(*arguments)
        result_types.extend(_TensorType(tuple(result.shape), result.stride(), result.dtype) for result in results)
        results = [result.permute(_get_memory_order(result.stride())) for result in results]
        return results + [has_failed for _, has_failed in normalizer.checks]

    try:
        text = convert_function(run_segment, examples)
    except Exception as error:  # torch-mlir has no common type for its refusals.
        message = f"torch-mlir cannot convert a graph for the arguments {signature}: {error}"
        if not settings.get("fallback", True):
            raise Error(message) from error
        warnings.warn(f"{message}\nPyTorch runs it instead.", stacklevel=1)
        return segment
    function = compile(text, **{name: value for name, value in settings.items() if name != "fallback"})
    messages = [message for message, _ in normalizer.checks]

    def call_function(*arguments: Any) -> list[torch.Tensor]:
        arrays = function(*(arguments[i].detach().permute(order).contiguous() for i, order in orders.items()))
        arrays = arrays if isinstance(arrays, tuple) else (arrays,)
        for message, has_failed in zip(messages, arrays[len(result_types) :], strict=True):
            if has_failed:
                raise IndexError(message)
        # NumPy cannot export bfloat16, so each result travels as integers.
        storages = (torch.from_dlpack(array.view(f"i{array.itemsize}")).untyped_storage() for array in arrays)
        return [
            torch.empty(0, dtype=dtype, device="cpu").set_(storage, 0, shape, strides)
            for (shape, strides, dtype), storage in zip(result_types, storages, strict=False)
        ]

    return call_function


def _compile_segment(segment: GraphModule, settings: dict[str, Any]) -> Callable[..., Any]:
    get_function = functools.lru_cache(_MAX_CACHED_SIGNATURES)(
        functools.partial(_compile_for_signature, segment, settings)
    )

    def call_segment(*arguments: Any) -> Any:
        signature = (_TensorType(x.shape, x.stride(), x.dtype) if isinstance(x, torch.Tensor) else x for x in arguments)
        return get_function(*signature)(*arguments)

    return call_segment


def compile_graph(
    graph: GraphModule, example_inputs: Sequence[Any], options: dict[str, Any] | None = None, mode: str | None = None
) -> Any:
    """The back end "hlo". `options` are the keywords of `mlir_hlo.compile`, and `fallback`. `mode` changes nothing."""
    settings = options or {}

    def can_compile(node: Node) -> bool:
        if can_convert(node):
            return True
        if not is_metadata(node):
            message = f"{node.target} cannot be compiled"
            if not settings.get("fallback", True):
                raise Error(f"{message}, and the option fallback is false")
            _logger.info("%s, so PyTorch runs it", message)
        return False

    def compile_aten_graph(module: GraphModule, _: Any) -> Any:
        return make_boxed_func(split_graph(module, can_compile, lambda segment: _compile_segment(segment, settings)))

    return aot_autograd(
        fw_compiler=compile_aten_graph,
        decompositions=get_decomposition_table(),
        partition_fn=min_cut_rematerialization_partition,
    )(graph, example_inputs)


def export(
    model: torch.nn.Module, args: tuple[Any, ...], path: str | os.PathLike[str], kwargs: dict[str, Any] | None = None
) -> None:
    """Writes `model`, for the shapes of these arguments, to `path`, and its weights to a .safetensors file beside it.

    The program takes the weights by name, then the tensors of `args` and `kwargs`. It returns the new values of what
    the model mutates, then the model's tensors.
    """
    weights_path = Path(path).with_suffix(".safetensors")
    if weights_path.exists():
        raise FileExistsError(f"'{weights_path}' exists and may be a checkpoint; remove it, or choose another path")
    with torch.no_grad():
        program = torch.export.export(model, args, kwargs).run_decompositions(get_decomposition_table())
    state = program.state_dict | program.constants
    specs = program.graph_signature.input_specs
    weights = {spec.target: state[spec.target] for spec in specs if spec.target}
    names = [spec.target or spec.arg.name for spec in specs]
    arguments = dict(zip(names, [*weights.values(), *pytree.tree_leaves((args, kwargs or {}))], strict=True))
    tensors = {name: value for name, value in arguments.items() if isinstance(value, torch.Tensor)}

    def run_model(*values: torch.Tensor) -> list[torch.Tensor]:
        results = Normalizer(program.graph_module).run(*(arguments | dict(zip(tensors, values, strict=True))).values())
        return [result for result in results if isinstance(result, torch.Tensor)]

    nodes = [node for node in program.graph.nodes if node.target is get_operator(node) and not is_metadata(node)]
    if refused_ops := {str(node.target) for node in nodes if not can_convert(node)}:
        raise Error(f"cannot export {', '.join(sorted(refused_ops))}; under torch.compile, PyTorch runs such ops")
    text = convert_function(run_model, list(tensors.values()), list(tensors))
    Path(path).write_text(text, encoding="utf-8")
    # Copies, since the format refuses tensors that share memory.
    copies = {name: weight.detach().clone(memory_format=torch.contiguous_format) for name, weight in weights.items()}
    safetensors.torch.save_file(copies, weights_path)
