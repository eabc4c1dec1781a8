"""Exports one step of data-parallel training, and records what JAX computes for it."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec as P

DEVICES, BATCH, FEATURES, HIDDEN, CLASSES = 4, 32, 8, 16, 4
RATE = 0.1

Weights = tuple[jax.Array, jax.Array]


def loss(weights: Weights, x: jax.Array, labels: jax.Array) -> jax.Array:
    logits = jnp.tanh(x @ weights[0]) @ weights[1]
    own = -jnp.mean(jnp.sum(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, CLASSES), axis=1))
    mean: jax.Array = jax.lax.pmean(own, "batch")
    return mean


def step(weights: Weights, x: jax.Array, labels: jax.Array) -> tuple[Weights, jax.Array]:
    value, gradients = jax.value_and_grad(loss)(weights, x, labels)
    return jax.tree.map(lambda weight, gradient: weight - RATE * gradient, weights, gradients), value


def main() -> None:
    jax.config.update("jax_num_cpu_devices", DEVICES)
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), ("batch",))
    sharded = jax.jit(jax.shard_map(step, mesh=mesh, in_specs=(P(), P("batch"), P("batch")), out_specs=P()))

    random = np.random.default_rng(0)
    w1 = random.standard_normal((FEATURES, HIDDEN), np.float32) / 3
    w2 = random.standard_normal((HIDDEN, CLASSES), np.float32) / 4
    x = random.standard_normal((BATCH, FEATURES), np.float32)
    labels = random.integers(CLASSES, size=BATCH, dtype=np.int32)

    directory = Path(__file__).parent
    (directory / "step.mlir").write_text(sharded.lower((w1, w2), x, labels).as_text())
    np.savez(directory / "inputs.npz", w1=w1, w2=w2, x=x, labels=labels)
    (w1, w2), value = sharded((w1, w2), x, labels)
    np.savez(directory / "results.npz", w1=w1, w2=w2, loss=value)


if __name__ == "__main__":
    main()
