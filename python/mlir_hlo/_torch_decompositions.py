"""Which ATen ops go to torch-mlir, and the decompositions that bring the others to those."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions

aten = torch.ops.aten

# A list, since for some other ops torch-mlir gives wrong values (remainder) or aborts the process (shifts).
_CONVERTED_OP_NAMES = """
    abs acos acosh add alias amax amin any arange asin asinh atan atan2 atanh avg_pool2d bitwise_and bitwise_not
    bitwise_or bitwise_xor bmm cat ceil clamp clone constant_pad_nd convolution convolution_backward copy cos cosh
    cumsum div embedding eq erf exp expand expm1 flip floor fmod full full_like gather ge gelu gt hardtanh index
    index_put index_select isinf isnan le leaky_relu lift_fresh_copy log log10 log1p log2 logical_and logical_not
    logical_or logical_xor lt maximum mean minimum mm mul ne neg permute pow prod reciprocal relu repeat round rsqrt
    scalar_tensor scatter scatter_add select select_scatter sigmoid sign sin sinh slice slice_scatter split_with_sizes
    sqrt squeeze sub sum sym_numel sym_size tan tanh unsqueeze var var_mean view where _to_copy _unsafe_view
"""
CONVERTED_OPS = {getattr(aten, name) for name in _CONVERTED_OP_NAMES.split()} | {torch.ops.prims.convert_element_type}


def _decompose_dropout(x: torch.Tensor, probability: float, is_training: bool | None) -> Any:
    """The mask does not depend on `x`, so PyTorch can draw it before the compiled code runs."""
    if is_training is False or probability in (0, 1):
        return NotImplemented
    mask = aten.bernoulli.p(torch.empty(x.shape, dtype=torch.bool, device=x.device), 1 - probability)
    return x * mask * (1 / (1 - probability)), mask


def _decompose_remainder(x: torch.Tensor, y: torch.Tensor | float) -> torch.Tensor:
    """The result has the sign of `y`."""
    divisor = y if isinstance(y, torch.Tensor) else torch.full((), y, dtype=torch.result_type(x, y), device=x.device)
    rest = torch.fmod(x, divisor)
    return torch.where((rest != 0) & ((rest < 0) != (divisor < 0)), rest + divisor, rest)


def _find_extremum(reduce: Callable[..., torch.Tensor], x: torch.Tensor, dim: int, keepdim: bool = False) -> Any:
    """The values and their first indices. A NaN is the extremum."""
    if x.dim() == 0 or x.dtype == torch.bool:
        return NotImplemented
    values = reduce(x, dim, True)
    indices = torch.arange(x.shape[dim], device=x.device).reshape(-1, *[1] * (x.dim() - 1 - dim % x.dim()))
    indices = torch.where((x == values) | (x != x), indices, x.shape[dim]).amin(dim, keepdim)
    return values if keepdim else values.squeeze(dim), indices


def _find_extremum_index(
    reduce: Callable[..., torch.Tensor], x: torch.Tensor, dim: int | None = None, keepdim: bool = False
) -> Any:
    if x.dim() == 0 or x.dtype == torch.bool:
        return NotImplemented
    if dim is None:
        return _find_extremum(reduce, x.flatten(), 0)[1].reshape([1] * x.dim() if keepdim else [])
    return _find_extremum(reduce, x, dim, keepdim)[1]


def _decompose_max_pool(
    x: torch.Tensor, window: Any, stride: Any = (), padding: Any = (0,), dilation: Any = (1,), ceil_mode: bool = False
) -> Any:
    """A comparison for each element of the window. torch-mlir's own drops NaN."""
    window, stride, padding, dilation = ([pair[0], pair[-1]] for pair in (window, stride or window, padding, dilation))
    if ceil_mode or window[0] * window[1] > 25 or not x.is_floating_point():
        return NotImplemented
    height, width = x.shape[-2:]
    amounts = [padding[1], padding[1], padding[0], padding[0]]
    padded = aten.constant_pad_nd(x, amounts, -torch.inf)
    positions = aten.constant_pad_nd(torch.arange(height * width, device=x.device).reshape(height, width), amounts, -1)
    values = indices = None
    for offsets in itertools.product(*map(range, window)):
        rows, columns = (
            slice(offset * gap, size - (extent - 1 - offset) * gap, step)
            for offset, gap, size, extent, step in zip(offsets, dilation, positions.shape, window, stride, strict=True)
        )
        value, index = padded[..., rows, columns], positions[rows, columns]
        if values is None or indices is None:
            values, indices = value.clone(), index.expand(value.shape).clone()
        else:
            is_better = (value > values) | (value != value) | (indices < 0)
            values, indices = torch.maximum(values, value), torch.where(is_better, index, indices)
    return values, indices


@functools.cache
def get_decomposition_table() -> dict[Any, Callable[..., Any]]:
    further_ops = [aten.addmm, aten.native_layer_norm, aten.native_group_norm, aten._log_softmax, aten._softmax]
    further_ops += [aten._native_batch_norm_legit_functional, aten._native_batch_norm_legit_no_training]
    further_ops += [aten._native_batch_norm_legit, aten._adaptive_avg_pool2d, aten.elu, aten.squeeze.dims]
    further_ops += [aten._scaled_dot_product_flash_attention_for_cpu]
    return {
        **core_aten_decompositions(),
        **get_decompositions(further_ops),
        aten.argmax.default: functools.partial(_find_extremum_index, torch.amax),
        aten.argmin.default: functools.partial(_find_extremum_index, torch.amin),
        aten.max.dim: functools.partial(_find_extremum, torch.amax),
        aten.min.dim: functools.partial(_find_extremum, torch.amin),
        aten.max.default: torch.amax,
        aten.min.default: torch.amin,
        aten.max_pool2d_with_indices.default: _decompose_max_pool,
        aten.native_dropout.default: _decompose_dropout,
        aten.remainder.Scalar: _decompose_remainder,
        aten.remainder.Tensor: _decompose_remainder,
    }
