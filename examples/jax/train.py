"""Trains a small flax model with optax to tell three interleaved spirals apart.

JAX_PLATFORMS=hlo,cpu python examples/jax/train.py
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

CLASS_COUNT = 3


class Classifier(nnx.Module):
    def __init__(self, width: int, rngs: nnx.Rngs) -> None:
        self.first = nnx.Linear(2, width, rngs=rngs)
        self.norm = nnx.LayerNorm(width, rngs=rngs)
        self.second = nnx.Linear(width, width, rngs=rngs)
        self.last = nnx.Linear(width, CLASS_COUNT, rngs=rngs)

    def __call__(self, points: jax.Array) -> jax.Array:
        hidden = self.norm(nnx.gelu(self.first(points)))
        return self.last(nnx.gelu(self.second(hidden)))


def create_spirals(point_count: int) -> tuple[jax.Array, jax.Array]:
    """Returns points in the plane, and the index of the spiral of each."""
    labels = np.arange(point_count) % CLASS_COUNT
    radii = np.linspace(0.2, 2, point_count)
    angles = 2 * radii + 2 * np.pi * labels / CLASS_COUNT
    return jnp.asarray(radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)), jnp.asarray(labels)


def create_training_state() -> tuple[Classifier, nnx.Optimizer]:
    model = Classifier(width=32, rngs=nnx.Rngs(0))
    return model, nnx.Optimizer(model, optax.adamw(1e-2), wrt=nnx.Param)


@nnx.jit
def run_training_step(model: Classifier, optimizer: nnx.Optimizer, points: jax.Array, labels: jax.Array) -> jax.Array:
    def compute_loss(model: Classifier) -> jax.Array:
        return optax.softmax_cross_entropy_with_integer_labels(model(points), labels).mean()

    loss, gradients = nnx.value_and_grad(compute_loss)(model)
    optimizer.update(model, gradients)
    return loss


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a small flax model with optax.")
    parser.add_argument("--steps", type=int, default=100, help="how many training steps to run")
    options = parser.parse_args()

    points, labels = create_spirals(192)
    model, optimizer = create_training_state()
    for step in range(options.steps):
        loss = run_training_step(model, optimizer, points, labels)
        if step % 20 == 0:
            print(f"step {step}: loss {loss:.4f}")
    accuracy = (model(points).argmax(axis=1) == labels).mean()
    print(f"accuracy {accuracy:.0%}, on {jax.devices()[0]!r}")


if __name__ == "__main__":
    main()
