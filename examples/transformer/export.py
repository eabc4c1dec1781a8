"""Writes model.mlir, tokens.npy and logits.npy: a small transformer, an input, and JAX's result. Needs jax."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

LAYERS, HEADS, WIDTH, VOCABULARY, LENGTH = 2, 2, 32, 64, 16
rng = np.random.default_rng(0)


def weight(rows: int, columns: int) -> jax.Array:
    return jnp.asarray(rng.standard_normal((rows, columns)) / rows**0.5, jnp.float32)


EMBEDDING, POSITIONS = weight(VOCABULARY, WIDTH), weight(LENGTH, WIDTH)
BLOCKS = [
    (weight(WIDTH, 3 * WIDTH), weight(WIDTH, WIDTH), weight(WIDTH, 2 * WIDTH), weight(2 * WIDTH, WIDTH))
    for _ in range(LAYERS)
]


def transformer(tokens: jax.Array) -> jax.Array:
    x = EMBEDDING[tokens] + POSITIONS
    for qkv, out, up, down in BLOCKS:
        q, k, v = jnp.split((jax.nn.standardize(x) @ qkv).reshape(LENGTH, 3 * HEADS, -1), 3, 1)
        scores = jnp.einsum("qhd,khd->hqk", q, k) / q.shape[-1] ** 0.5
        attention = jax.nn.softmax(jnp.where(jnp.tri(LENGTH, dtype=bool), scores, -jnp.inf))
        x += jnp.einsum("hqk,khd->qhd", attention, v).reshape(x.shape) @ out
        x += jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
    return jax.nn.standardize(x) @ EMBEDDING.T


if __name__ == "__main__":
    directory = Path(__file__).parent
    tokens = rng.integers(0, VOCABULARY, LENGTH, dtype=np.int32)
    (directory / "model.mlir").write_text(jax.jit(transformer).lower(tokens).as_text())
    np.save(directory / "tokens.npy", tokens)
    np.save(directory / "logits.npy", jax.jit(transformer)(tokens))
