"""Runs programs of flax, optax, equinox, diffrax and numpyro on the plugin and on XLA:CPU, and compares the results.

Run it by ./dev jax-checks. HLO_TARGET chooses the plugin's device.
"""

import sys
from collections.abc import Callable
from typing import Any

import diffrax
import equinox
import flax.linen
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions
import numpyro.infer
import numpyro.infer.autoguide
import optax

from jax_plugins.hlo import get_transfer_counts

Step = Callable[[Any], Any]
STEP_COUNT = 3


def create_data() -> tuple[jax.Array, jax.Array]:
    x = np.random.default_rng(0).standard_normal((16, 4), np.float32)
    return jnp.asarray(x), jnp.asarray(np.sin(x.sum(1, keepdims=True)))


def create_training_step(compute_loss: Callable[[Any], jax.Array], parameters: Any) -> tuple[Step, Any]:
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.sgd(0.1, momentum=0.9))

    def step(state: Any) -> Any:
        updates, optimizer_state = optimizer.update(jax.grad(compute_loss)(state[0]), state[1])
        return optax.apply_updates(state[0], updates), optimizer_state

    return step, (parameters, optimizer.init(parameters))


def create_flax_step() -> tuple[Step, Any]:
    x, y = create_data()
    model = flax.linen.Sequential([flax.linen.Dense(8), flax.linen.LayerNorm(), jax.nn.gelu, flax.linen.Dense(1)])
    parameters = jax.jit(model.init)(jax.random.key(0), x)
    return create_training_step(lambda parameters: jnp.mean((model.apply(parameters, x) - y) ** 2), parameters)


def create_equinox_step() -> tuple[Step, Any]:
    x, y = create_data()
    model = equinox.filter_jit(lambda key: equinox.nn.MLP(4, 1, 8, 2, key=key))(jax.random.key(0))
    parameters, rest = equinox.partition(model, equinox.is_array)
    return create_training_step(
        lambda parameters: jnp.mean((jax.vmap(equinox.combine(parameters, rest))(x) - y) ** 2), parameters
    )


def create_diffrax_step() -> tuple[Step, Any]:
    pendulum = diffrax.ODETerm(lambda time, y, _: jnp.stack([y[1], -jnp.sin(y[0]) - 0.1 * y[1]]))
    controller = diffrax.PIDController(rtol=1e-5, atol=1e-5)

    def step(y: jax.Array) -> Any:
        return diffrax.diffeqsolve(pendulum, diffrax.Tsit5(), 0, 1, 0.1, y, stepsize_controller=controller).ys[0]

    return step, jnp.array([1.0, 0.0])


def create_numpyro_step() -> tuple[Step, Any]:
    x, y = create_data()

    def model() -> None:
        weights = numpyro.sample("weights", numpyro.distributions.Normal(jnp.zeros((4, 1)), 1))
        numpyro.sample("y", numpyro.distributions.Normal(x @ weights, 0.5), obs=y)

    guide = numpyro.infer.autoguide.AutoNormal(model)
    inference = numpyro.infer.SVI(model, guide, numpyro.optim.SGD(0.005), numpyro.infer.Trace_ELBO())
    return lambda state: inference.update(state)[0], inference.init(jax.random.PRNGKey(0))


def run_steps(create: Callable[[], tuple[Step, Any]], device: Any) -> tuple[list[Any], int]:
    """Returns the last state, and the copies to or from the host after the first step."""

    def count_copies() -> int:
        counts = get_transfer_counts(jax.devices()[0])
        return counts.copies_to_device + counts.copies_to_host

    with jax.default_device(device):
        step, state = create()
        step = jax.jit(step)
        state = jax.block_until_ready(step(step(state)))
        start = count_copies()
        for _ in range(STEP_COUNT):
            state = jax.block_until_ready(step(state))
        copy_count = count_copies() - start
    assert all(leaf.devices() == {device} for leaf in jax.tree.leaves(state))
    return [np.asarray(leaf) for leaf in jax.tree.leaves(state)], copy_count


def main() -> None:
    plugin, xla = jax.devices("hlo")[0], jax.devices("cpu")[0]
    failure_count = 0
    for create in create_flax_step, create_equinox_step, create_diffrax_step, create_numpyro_step:
        (actual, copy_count), (expected, _) = run_steps(create, plugin), run_steps(create, xla)
        agrees = all(np.allclose(x, y, rtol=1e-3, atol=1e-4) for x, y in zip(actual, expected, strict=True))
        failure_count += not agrees
        print(
            f"{create.__name__.split('_')[1]} on {plugin!r}: {'agrees with' if agrees else 'DIFFERS from'} XLA; "
            f"{copy_count} host copies in {STEP_COUNT} steps",
            flush=True,
        )
    sys.exit(failure_count)


if __name__ == "__main__":
    main()
