"""Runs steps on the GPU that HLO_TARGET names, and counts their copies to and from the host."""

import functools
import os

import jax
import jax.numpy as jnp
import numpy as np
from numpy.testing import assert_allclose

from jax_plugins.hlo import TransferCounts, get_transfer_counts


@functools.partial(jax.jit, donate_argnames="state")
def run_step(weights, state):
    return jnp.tanh(state @ weights)


@functools.partial(jax.jit, donate_argnames="history")
def append_row(history, row, index):
    return jax.lax.dynamic_update_index_in_dim(history, row, index, 0), index + 1


def count_transfers_since(start):
    return TransferCounts(*np.subtract(get_transfer_counts(device), start))


device = jax.devices()[0]
assert os.environ["HLO_TARGET"] in repr(device), device
weights, expected = np.linspace(-1, 1, 64, dtype=np.float32).reshape(8, 8), np.ones(8, np.float32)
start = get_transfer_counts(device)
device_weights, state, history, index = jax.device_put((weights, expected, np.zeros((2, 8), np.float32), np.int32(0)))
assert count_transfers_since(start).bytes_to_device == 4 * (64 + 8 + 16 + 1)
assert device.memory_stats()["bytes_in_use"] >= weights.nbytes

start = get_transfer_counts(device)
for _ in range(3):
    state = run_step(device_weights, state).block_until_ready()
    expected = np.tanh(expected @ weights)
assert not any(count_transfers_since(start)), count_transfers_since(start)

for _ in range(2):
    history, index = jax.block_until_ready(append_row(history, state, index))
assert not any(count_transfers_since(start)), count_transfers_since(start)
assert_allclose(history, [expected, expected], atol=1e-5)

# A callback runs on the host, between kernels.
actual = jax.jit(lambda x: jax.pure_callback(np.negative, x, x + 1) * 2)(state)
assert_allclose(actual, -2 * (expected + 1), atol=1e-5)
