"""Published architectures at their published sizes, with random weights."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workload import Array, normal, weight

Parameters = Any
HEAD_SIZE = 64


def multiply(x: Array, matrix: Array) -> Array:
    """`matrix` is an array, or integers with a scale for each group of rows and each column."""
    if isinstance(matrix, tuple):
        values, scales = matrix
        matrix = (values.astype(x.dtype).reshape(len(scales), -1, values.shape[1]) * scales[:, None]).reshape(
            values.shape
        )
    return x @ matrix


def quantize(matrix: Array, dtype: Any, group_size: int | None = None) -> tuple[Array, Array]:
    groups = matrix.reshape(-1, group_size or len(matrix), matrix.shape[1])
    scales = np.abs(groups).max(1) / jnp.iinfo(dtype).max
    return np.rint(groups / scales[:, None]).reshape(matrix.shape).astype(np.int8).astype(dtype), scales


def normalize(x: Array, gain: Array) -> Array:
    wide = x.astype(jnp.float32)
    centered = wide - wide.mean(-1, keepdims=True)
    return (centered * lax.rsqrt((centered**2).mean(-1, keepdims=True) + 1e-5)).astype(x.dtype) * gain


def attend(query: Array, key: Array, value: Array, mask: Array = None) -> Array:
    """The operands are [batch, position, head, feature]."""
    scores = jnp.einsum("bqhd,bkhd->bhqk", query, key, preferred_element_type=jnp.float32) * query.shape[-1] ** -0.5
    if mask is not None:
        scores = jnp.where(mask, scores, -1e30)
    return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores).astype(value.dtype), value)


def attend_causally(query: Array, key: Array, value: Array) -> Array:
    return attend(query, key, value, jnp.tri(query.shape[1], dtype=bool))


def create_block(width: int, convert: Callable[[Array], Array] = np.asarray, dtype: Any = np.float32) -> Parameters:
    shapes = {"qkv": (width, 3 * width), "out": (width, width), "up": (width, 4 * width), "down": (4 * width, width)}
    block = {name: convert(weight(*shape).astype(dtype)) for name, shape in shapes.items()}
    return block | {name: (1 + normal(width, scale=0.1)).astype(dtype) for name in ("gain1", "gain2", "bias")}


def apply_block(block: Parameters, x: Array, mix: Callable[[Array, Array, Array], Array]) -> Array:
    projected = multiply(normalize(x, block["gain1"]), block["qkv"]).reshape(*x.shape[:2], 3, -1, HEAD_SIZE)
    x += multiply(mix(*jnp.unstack(projected, axis=2)).reshape(x.shape), block["out"])
    hidden = jax.nn.gelu(multiply(normalize(x, block["gain2"]), block["up"]))
    return x + multiply(hidden, block["down"]) + block["bias"]


def create_gpt2(convert: Callable[[Array], Array] = np.asarray, dtype: Any = np.float32) -> Parameters:
    """124M parameters. `convert` applies to the matrices of the blocks."""
    return {
        "tokens": normal(50257, 768, scale=0.04).astype(dtype),
        "gain": np.ones(768, dtype),
        "blocks": [create_block(768, convert, dtype) for _ in range(12)],
    }


def compute_logits(parameters: Parameters, x: Array) -> Array:
    return jnp.matmul(normalize(x, parameters["gain"]), parameters["tokens"].T, preferred_element_type=jnp.float32)


def encode_tokens(parameters: Parameters, tokens: Array) -> Array:
    x = parameters["tokens"][tokens]
    for block in parameters["blocks"]:
        x = apply_block(block, x, attend_causally)
    return x


def decode_token(parameters: Parameters, tokens: Array, cache: Array) -> tuple[Array, list[Array]]:
    """One step after the positions in `cache`. Returns the logits, and the new rows of the cache."""
    x = parameters["tokens"][tokens]
    rows: list[Array] = []
    for block, (keys, values) in zip(parameters["blocks"], cache, strict=True):

        def attend_to_cache(
            query: Array, key: Array, value: Array, keys: Array = keys, values: Array = values
        ) -> Array:
            rows.extend((key, value))
            return attend(query, keys, values)

        x = apply_block(block, x, attend_to_cache)
    return compute_logits(parameters, x), rows


def convolve(x: Array, kernel: Array, stride: int = 1) -> Array:
    layout = ("NHWC", "HWIO", "NHWC") if x.ndim == 4 else ("NWC", "WIO", "NWC")
    return lax.conv_general_dilated(x, kernel, (stride,) * (x.ndim - 2), "SAME", dimension_numbers=layout)


def create_convolution(size: int, input_count: int, output_count: int) -> Parameters:
    return weight(size, size, input_count, output_count), 1 + normal(output_count, scale=0.1), normal(output_count)


def apply_convolution(parameters: Parameters, x: Array, stride: int = 1) -> Array:
    kernel, scale, shift = parameters
    return convolve(x, kernel, stride) * scale + 0.1 * shift


def create_resnet50() -> Parameters:
    stages, input_count = [], 64
    for width, depth in ((64, 3), (128, 4), (256, 6), (512, 3)):
        blocks = []
        for index in range(depth):
            sizes = [(1, input_count, width), (3, width, width), (1, width, 4 * width)]
            blocks.append([create_convolution(*size) for size in sizes + [(1, input_count, 4 * width)] * (index == 0)])
            input_count = 4 * width
        stages.append(blocks)
    return create_convolution(7, 3, 64), stages, weight(2048, 1000)


def apply_resnet50(parameters: Parameters, images: Array) -> Array:
    stem, stages, classifier = parameters
    x = jax.nn.relu(apply_convolution(stem, images, 2))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
    for stage_index, blocks in enumerate(stages):
        for first, second, third, *shortcut in blocks:
            stride = 2 if stage_index and shortcut else 1
            y = jax.nn.relu(apply_convolution(second, jax.nn.relu(apply_convolution(first, x)), stride))
            x = jax.nn.relu(
                apply_convolution(third, y) + (apply_convolution(shortcut[0], x, stride) if shortcut else x)
            )
    return x.mean((1, 2)) @ classifier


def create_unet() -> Parameters:
    widths = [32, 64, 128, 256]
    down = [[create_convolution(3, a, b), create_convolution(3, b, b)] for a, b in pairwise([3, *widths])]
    up = [[create_convolution(3, a + b, b), create_convolution(3, b, b)] for a, b in pairwise(widths[::-1])]
    return down, up, create_convolution(1, 32, 3)


def apply_unet(parameters: Parameters, x: Array) -> Array:
    def apply_level(level: Parameters, x: Array) -> Array:
        for convolution in level:
            groups = apply_convolution(convolution, x).reshape(*x.shape[:3], 8, -1)
            x = jax.nn.silu(jax.nn.standardize(groups, (1, 2, 4))).reshape(*x.shape[:3], -1)
        return x

    down, up, output = parameters
    skips = []
    for level in down[:-1]:
        skips.append(apply_level(level, x))
        x = lax.reduce_window(skips[-1], 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "VALID") / 4
    x = apply_level(down[-1], x)
    for level, skip in zip(up, skips[::-1], strict=True):
        x = apply_level(level, jnp.concatenate([x.repeat(2, 1).repeat(2, 2), skip], -1))
    return apply_convolution(output, x)
