"""Converts ATen ops to StableHLO with torch-mlir, and corrects the cases in which that differs from PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols, optimization_hint
from torch.utils import _pytree as pytree
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_importer import FxImporter
from torch_mlir.passmanager import PassManager

from . import parse
from ._torch_decompositions import CONVERTED_OPS
from ._torch_segments import is_metadata

aten = torch.ops.aten

_PIPELINE = "builtin.module(torchdynamo-export-to-torch-backend-pipeline,torch-backend-to-stablehlo-backend-pipeline)"
_DTYPES = {torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
_DTYPES |= {torch.bfloat16, torch.float16, torch.float32, torch.float64}


class Normalizer(Interpreter):
    """Runs a graph with its ops in forms that torch-mlir converts correctly, and records the checks of its indices."""

    def __init__(self, module: GraphModule) -> None:
        super().__init__(module)
        self.extra_traceback = False
        #: For each op that takes indices, the error and whether to raise it.
        self.checks: list[tuple[str, torch.Tensor]] = []

    def check_indices(self, op: Any, indices: torch.Tensor, low: int, size: int) -> torch.Tensor:
        if indices.dtype in (torch.bool, torch.uint8):
            raise NotImplementedError("an index that is a mask")
        message = f"an index of {op} is out of bounds for a dimension of size {size}"
        self.checks.append((message, ((indices < low) | (indices >= size)).sum() > 0))
        return torch.where(indices < 0, indices + size, indices) if low < 0 else indices

    def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
        op = getattr(target, "overloadpacket", None)
        if op in (aten.view, aten._unsafe_view):
            # The strides may differ from those that the graph was traced with.
            return args[0].reshape(args[1])
        if op is aten.div and kwargs.get("rounding_mode") == "floor":
            if torch.result_type(*args).is_floating_point:
                raise NotImplementedError("floor division of floats")
            # torch-mlir would round the operands to floats.
            quotient = target(*args, rounding_mode="trunc")
            is_rounded_up = (quotient * args[1] != args[0]) & (args[0].sign() * args[1] < 0)
            return torch.where(is_rounded_up, quotient - 1, quotient)
        if op in (aten.eq, aten.ge, aten.gt, aten.le, aten.lt, aten.ne) and not isinstance(args[1], torch.Tensor):
            # torch-mlir folds a constant wrongly unless both sides are floats, or both integers.
            dtype = torch.result_type(*args)
            return target(args[0].to(dtype), float(args[1]) if dtype.is_floating_point else args[1])
        if op is aten.any and args[0].dtype == torch.uint8:
            raise NotImplementedError("any of bytes")
        if op in (aten.var, aten.var_mean) and args[0].numel() == 0:
            raise NotImplementedError("the variance of no elements")
        if op is aten.embedding:
            self.check_indices(op, args[1], 0, args[0].shape[0])
        elif op in (aten.gather, aten.index_select, aten.scatter, aten.scatter_add) and args[0].dim():
            self.check_indices(op, args[2], 0, args[0].shape[args[1]])
        elif op in (aten.index, aten.index_put):
            indices = [
                index if index is None else self.check_indices(op, index, -size, size)
                for index, size in zip(args[1], args[0].shape, strict=False)
            ]
            args = (args[0], indices, *args[2:])
        return target(*args, **kwargs)


def convert_function(
    function: Callable[..., Sequence[torch.Tensor]], tensors: Sequence[torch.Tensor], names: Sequence[str] = ()
) -> str:
    """Converts `function` for the sizes and dtypes of `tensors`, which it gets as contiguous ones."""
    with FakeTensorMode(), torch.no_grad():
        examples = [torch.empty(tensor.shape, dtype=tensor.dtype) for tensor in tensors]
        traced = make_fx(lambda *arguments: tuple(function(*arguments)), tracing_mode="fake")(*examples)
    traced.graph.eliminate_dead_code()
    with ir.Context() as context:
        torch_dialect.register_dialect(context)
        context.enable_multithreading(False)
        importer = FxImporter(context=context)
        importer.import_stateless_graph(traced.graph, func_name="main")
        PassManager.parse(_PIPELINE).run(importer.module.operation)
        for argument, name in zip(
            importer.module.body.operations[0].regions[0].blocks[0].arguments, names, strict=False
        ):
            argument.set_location(ir.Location.name(name))
        text = importer.module.operation.get_asm(enable_debug_info=bool(names))
    parse(text)  # torch-mlir may leave ops of its own.
    return text


def _get_example(value: Any) -> Any:
    """`value`, or what a node gives, with a number for each symbolic size."""
    value = value.meta["val"] if isinstance(value, Node) else value
    if isinstance(value, torch.Tensor):
        return torch.empty(list(map(_get_example, value.shape)), dtype=value.dtype, device="meta")
    if isinstance(value, torch.SymInt):
        return optimization_hint(value)
    return value.node.hint if isinstance(value, torch.SymFloat | torch.SymBool) else value


_convertible_forms: dict[str, bool] = {}


def can_convert(node: Node) -> bool:
    """Tries each op once for each combination of ranks, dtypes and settings."""
    op: Any = node.target
    if getattr(op, "overloadpacket", None) not in CONVERTED_OPS or op is aten.view.dtype:
        return False
    values = pytree.tree_leaves([source.meta.get("val", source) for source in [node, *node.all_input_nodes]])
    for value in values:
        if isinstance(value, Node) or (isinstance(value, torch.Tensor | torch.SymInt) and free_unbacked_symbols(value)):
            return False
        if isinstance(value, torch.Tensor) and not (
            value.is_cpu and value.layout == torch.strided and value.dtype in _DTYPES
        ):
            return False
    if not isinstance(node.meta["val"], torch.Tensor | list | tuple):
        return op in (aten.sym_size.int, aten.sym_numel.default)

    leaves, structure = pytree.tree_flatten((node.args, node.kwargs))
    leaves = list(map(_get_example, leaves))
    tensors = {index: leaf for index, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)}
    types = [(tensor.dim(), tensor.dtype, tensor.numel() == 0) for tensor in tensors.values()]
    settings = [leaf for leaf in leaves if not isinstance(leaf, torch.Tensor)]
    form = str((op, types, len(settings) if is_metadata(node) else (structure, settings)))

    def call_op(*arguments: torch.Tensor) -> list[torch.Tensor]:
        given = dict(enumerate(leaves)) | dict(zip(tensors, arguments, strict=True))
        args, kwargs = pytree.tree_unflatten(given.values(), structure)
        results = Normalizer(node.graph.owning_module).call_function(op, args, kwargs)
        return [result for result in pytree.tree_leaves(results) if result is not None]

    if form not in _convertible_forms:
        try:
            convert_function(call_op, list(tensors.values()))
            _convertible_forms[form] = True
        except Exception:  # torch-mlir has no common type for its refusals.
            _convertible_forms[form] = False
    return _convertible_forms[form]
