"""Runs steps of the examples on the GPU that HLO_TARGET names. None may copy to or from the host."""

import contextlib
import sys

import jax
import jax.numpy as jnp
import numpy as np
from numpy.testing import assert_allclose

from jax_plugins.hlo import get_transfer_counts

sys.path.insert(0, sys.argv[1])
import gpt2  # noqa: E402
import train  # noqa: E402
from flax import nnx  # noqa: E402

device, cpu = jax.devices()[0], jax.devices("cpu")[0]


@contextlib.contextmanager
def expect_no_transfers():
    start = get_transfer_counts(device)
    yield
    assert get_transfer_counts(device) == start, (start, get_transfer_counts(device))


def create_gpt2_weights(width=gpt2.HEAD_SIZE, vocabulary_size=50):
    shapes = {"wte.weight": (vocabulary_size, width), "wpe.weight": (8, width)}
    for name in ["ln_f", "h.0.ln_1", "h.0.ln_2"]:
        shapes |= {f"{name}.weight": (width,), f"{name}.bias": (width,)}
    layers = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for name, (inputs, outputs) in layers.items():
        shapes |= {f"h.0.{name}.weight": (inputs * width, outputs * width), f"h.0.{name}.bias": (outputs * width,)}
    rng = np.random.default_rng(0)
    return {name: rng.normal(scale=0.3, size=shape).astype(np.float32) for name, shape in shapes.items()}


def decode(target, check):
    weights = create_gpt2_weights()
    cache = [tuple(np.zeros((1, 8, gpt2.HEAD_SIZE), np.float32) for _ in "kv")]
    weights, state = jax.device_put((weights, (np.int32(3), np.int32(0), cache)), target)
    state = jax.block_until_ready(gpt2.predict_token(weights, *state))
    address = state[2][0][0].unsafe_buffer_pointer()
    with check():
        for _ in range(3):
            state = jax.block_until_ready(gpt2.predict_token(weights, *state))
    assert state[2][0][0].unsafe_buffer_pointer() == address
    return jax.tree.leaves(state)


@jax.jit
def follow_links(table, start):
    """The loop's own carry is the index of a slice."""

    def step(index, _):
        row = jax.lax.dynamic_index_in_dim(table, index, keepdims=False)
        return jnp.argmax(row @ table), index

    return jax.lax.scan(step, start, length=3)


def train_model(target, check):
    with jax.default_device(cpu):
        data = train.create_spirals(24)
        graph, state = nnx.split(train.create_training_state())
    data, state = jax.device_put((data, state), target)
    model, optimizer = nnx.merge(graph, state)
    train.run_training_step(model, optimizer, *data).block_until_ready()
    with check():
        return jax.block_until_ready([train.run_training_step(model, optimizer, *data) for _ in range(2)])


def scan_links(target, check):
    table = np.random.default_rng(0).normal(size=(600, 600)).astype(np.float32)
    arguments = jax.block_until_ready(jax.device_put((table, np.int32(5)), target))
    with check():
        return jax.block_until_ready(follow_links(*arguments))


for run in [decode, train_model, scan_links]:
    for actual, expected in zip(run(device, expect_no_transfers), run(cpu, contextlib.nullcontext), strict=True):
        assert_allclose(actual, expected, atol=1e-4)
