"""Triton kernels as its users write them, for main_loop.py to compile. All take bf16 and have static sizes."""

# Triton reads annotations as its own types.
# mypy: ignore-errors

import triton
import triton.language as tl


@triton.jit
def matmul(
    lhs, rhs, result, m: tl.constexpr, n: tl.constexpr, k: tl.constexpr,
    tile_m: tl.constexpr, tile_n: tl.constexpr, tile_k: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)[:, None]
    columns = tl.program_id(1) * tile_n + tl.arange(0, tile_n)[None, :]
    steps = tl.arange(0, tile_k)
    lhs += (rows if m % tile_m == 0 else rows % m) * k + steps[None, :]
    rhs += steps[:, None] * n + (columns if n % tile_n == 0 else columns % n)
    sums = tl.zeros((tile_m, tile_n), tl.float32)
    for first in range(0, k, tile_k):
        if k % tile_k == 0:
            sums = tl.dot(tl.load(lhs), tl.load(rhs), sums)
        else:
            is_inside = steps < k - first
            sums = tl.dot(tl.load(lhs, is_inside[None, :], 0.0), tl.load(rhs, is_inside[:, None], 0.0), sums)
        lhs += tile_k
        rhs += tile_k * n
    tl.store(result + rows * n + columns, sums.to(tl.bfloat16), (rows < m) & (columns < n))


@triton.jit
def convolution(
    image, weights, result, size: tl.constexpr, channels: tl.constexpr,
    tile_m: tl.constexpr, tile_n: tl.constexpr, tile_k: tl.constexpr,
):  # fmt: skip
    """A padded 3 x 3 convolution of NHWC images, as an implicit GEMM."""
    pixels = tl.program_id(0) * tile_m + tl.arange(0, tile_m)[:, None]
    features = tl.program_id(1) * tile_n + tl.arange(0, tile_n)[None, :]
    steps = tl.arange(0, tile_k)
    weights += steps[:, None] * channels + features
    sums = tl.zeros((tile_m, tile_n), tl.float32)
    for first in range(0, 9 * channels, tile_k):
        down, right = first // (3 * channels) - 1, first // channels % 3 - 1
        y, x = pixels // size % size + down, pixels % size + right
        offsets = (pixels + down * size + right) * channels + tl.multiple_of(first % channels, tile_k) + steps[None, :]
        inputs = tl.load(image + offsets, (y >= 0) & (y < size) & (x >= 0) & (x < size), 0.0)
        sums = tl.dot(inputs, tl.load(weights), sums)
        weights += tile_k * channels
    tl.store(result + pixels * channels + features, sums.to(tl.bfloat16))


@triton.jit
def attention(
    queries, keys, values, result, length: tl.constexpr, width: tl.constexpr,
    tile_m: tl.constexpr, tile_n: tl.constexpr,
):  # fmt: skip
    """Flash attention's forward pass, with no mask."""
    lanes = tl.program_id(1) * length * width + tl.arange(0, width)
    rows = (tl.program_id(0) * tile_m + tl.arange(0, tile_m))[:, None] * width + lanes[None, :]
    steps = tl.arange(0, tile_n) * width
    keys += steps[None, :] + lanes[:, None]
    values += steps[:, None] + lanes[None, :]
    own = tl.load(queries + rows)
    scale: tl.constexpr = 1.44269504 / width**0.5
    maxima = tl.full((tile_m,), float("-inf"), tl.float32)
    totals = tl.zeros((tile_m,), tl.float32)
    sums = tl.zeros((tile_m, width), tl.float32)
    for _ in range(length // tile_n):
        scores = tl.dot(own, tl.load(keys))
        next_maxima = tl.maximum(maxima, tl.max(scores, 1) * scale)
        weights = tl.exp2(scores * scale - next_maxima[:, None])
        correction = tl.exp2(maxima - next_maxima)
        totals = totals * correction + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.bfloat16), tl.load(values), sums * correction[:, None])
        maxima = next_maxima
        keys += tile_n * width
        values += tile_n * width
    tl.store(result + rows, (sums / totals[:, None]).to(tl.bfloat16))
