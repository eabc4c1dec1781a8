"""Programs at the sizes of real inference, training and simulation, whose data leaves the cache."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.linalg as linalg
import numpy as np
from jax import lax

import networks
from workload import Array, Program, integers, normal, weight, workload


def create_prefill(dtype: Any) -> Program:
    def prefill(parameters: Array, tokens: Array) -> Array:
        return networks.compute_logits(parameters, networks.encode_tokens(parameters, tokens)[:, -1])

    return prefill, (networks.create_gpt2(dtype=dtype), integers(50257, 1, 384))


def create_decode(batch_size: int, convert: Callable[[Array], Array] = np.asarray, dtype: Any = np.float32) -> Program:
    cache = [[normal(batch_size, 256, 12, 64).astype(dtype) for _ in range(2)] for _ in range(12)]
    return networks.decode_token, (networks.create_gpt2(convert, dtype), integers(50257, batch_size, 1), cache)


@workload("real")
def gpt2_prefill() -> Program:
    return create_prefill(np.float32)


@workload("real")
def gpt2_prefill_bf16() -> Program:
    return create_prefill(jnp.bfloat16)


@workload("real")
def gpt2_decode() -> Program:
    return create_decode(1)


@workload("real")
def gpt2_decode_bf16() -> Program:
    return create_decode(4, dtype=jnp.bfloat16)


@workload("real")
def gpt2_decode_int8() -> Program:
    return create_decode(1, lambda matrix: networks.quantize(matrix, jnp.int8))


@workload("real")
def gpt2_decode_int4() -> Program:
    return create_decode(1, lambda matrix: networks.quantize(matrix, jnp.int4, 128))


@workload("real")
def gpt2_training_step() -> Program:
    def compute_loss(parameters: Array, tokens: Array) -> Array:
        logits = networks.compute_logits(parameters, networks.encode_tokens(parameters, tokens[:, :-1]))
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), tokens[:, 1:, None], -1).mean()

    return jax.value_and_grad(compute_loss), (networks.create_gpt2(), integers(50257, 2, 97))


@workload("real")
def resnet50() -> Program:
    return networks.apply_resnet50, (networks.create_resnet50(), normal(4, 224, 224, 3))


@workload("real")
def vit_base() -> Program:
    def classify(patches: Array, blocks: Array, classifier: Array, images: Array) -> Array:
        x = networks.convolve(images, patches, 16).reshape(len(images), -1, 768)
        x = jnp.concatenate([jnp.ones_like(x[:, :1]), x], 1)
        for block in blocks:
            x = networks.apply_block(block, x, networks.attend)
        return x[:, 0] @ classifier

    blocks = [networks.create_block(768) for _ in range(12)]
    return classify, (weight(16, 16, 3, 768), blocks, weight(768, 1000), normal(1, 224, 224, 3))


@workload("real")
def unet() -> Program:
    return networks.apply_unet, (networks.create_unet(), normal(1, 256, 256, 3))


@workload("real")
def whisper_tiny_encoder() -> Program:
    def encode(first: Array, second: Array, blocks: Array, spectrogram: Array) -> Array:
        x = jax.nn.gelu(networks.convolve(jax.nn.gelu(networks.convolve(spectrogram, first)), second, 2))
        for block in blocks:
            x = networks.apply_block(block, x, networks.attend)
        return x

    blocks = [networks.create_block(384) for _ in range(4)]
    return encode, (weight(3, 80, 384), weight(3, 384, 384), blocks, normal(1, 3000, 80))


@workload("real")
def long_attention() -> Program:
    return networks.attend_causally, tuple(normal(1, 4096, 4, 64) for _ in range(3))


@workload("real")
def long_attention_gradient() -> Program:
    def differentiate(query: Array, key: Array, value: Array, cotangent: Array) -> Array:
        return jax.vjp(networks.attend_causally, query, key, value)[1](cotangent)

    return differentiate, tuple(normal(1, 2048, 4, 64) for _ in range(4))


@workload("real")
def mixture_of_experts() -> Program:
    def apply_experts(x: Array, router: Array, up: Array, down: Array) -> Array:
        gates, experts = lax.top_k(jax.nn.softmax(x @ router), 2)
        order, sizes = experts.ravel().argsort(), jnp.bincount(experts.ravel(), length=len(up))
        y = lax.ragged_dot(jax.nn.silu(lax.ragged_dot(x[order // 2], up, sizes)), down, sizes)
        return jnp.zeros_like(x).at[order // 2].add(y * gates.ravel()[order, None])

    up, down = normal(8, 768, 1536, scale=0.04), normal(8, 1536, 768, scale=0.03)
    return apply_experts, (normal(384, 768), weight(768, 8), up, down)


@workload("real")
def large_matmul() -> Program:
    return jnp.matmul, (normal(2000, 2100), weight(2100, 1900))


@workload("real")
def large_matmul_bf16() -> Program:
    return jnp.matmul, (normal(2048, 2048).astype(jnp.bfloat16), weight(2048, 2048).astype(jnp.bfloat16))


@workload("real")
def large_matmul_i8() -> Program:
    operands = tuple(integers(256, 2048, 2048).astype(np.int8) for _ in range(2))
    return lambda a, b: jnp.matmul(a, b, preferred_element_type=jnp.int32), operands


@workload("real")
def deep_product() -> Program:
    return lambda a, b: a.T @ b, (normal(50_000, 200), weight(50_000, 150))


@workload("real", x64=True)
def gaussian_process_gradient() -> Program:
    def compute_likelihood(length_scales: Array, x: Array, y: Array) -> Array:
        distances = (((x[:, None] - x) / length_scales) ** 2).sum(-1)
        factor = jnp.linalg.cholesky(jnp.exp(-distances / 2) + 0.1 * jnp.eye(len(x)))
        return y @ linalg.cho_solve((factor, True), y) / 2 + jnp.log(factor.diagonal()).sum()

    arguments = np.ones(4), normal(1000, 4).astype(np.float64), normal(1000).astype(np.float64)
    return jax.value_and_grad(compute_likelihood), arguments


@workload("real")
def batched_kalman_update() -> Program:
    def update(mean: Array, root: Array, sensor: Array, reading: Array) -> Array:
        covariance = root @ root.T + jnp.eye(len(mean))
        factor = jnp.linalg.cholesky(sensor @ covariance @ sensor.T + jnp.eye(len(reading)))
        gain = linalg.cho_solve((factor, True), sensor @ covariance).T
        return mean + gain @ (reading - sensor @ mean), covariance - gain @ sensor @ covariance

    count = 40_000
    arguments = normal(count, 8), normal(count, 8, 8, scale=0.3), normal(count, 5, 8, scale=0.3), normal(count, 5)
    return jax.vmap(update), arguments


@workload("real")
def batched_solve() -> Program:
    return jnp.linalg.solve, (normal(30_000, 12, 12, scale=0.1) + np.eye(12, dtype=np.float32), normal(30_000, 12, 2))


@workload("real")
def spectral_vorticity() -> Program:
    def simulate(vorticity: Array) -> Array:
        size = len(vorticity)
        kx, ky = jnp.fft.fftfreq(size)[:, None], jnp.fft.rfftfreq(size)
        laplacian = kx**2 + ky**2 + 1e-2

        def step(_: Array, spectrum: Array) -> Array:
            stream = spectrum / laplacian
            u, v, dx, dy = (jnp.fft.irfft2(1j * z) for z in (ky * stream, -kx * stream, kx * spectrum, ky * spectrum))
            return (spectrum - 0.01 * jnp.fft.rfft2(u * dx + v * dy)) / (1 + 0.01 * laplacian)

        return jnp.fft.irfft2(lax.fori_loop(0, 4, step, jnp.fft.rfft2(vorticity)))

    return simulate, (normal(1024, 1024),)


@workload("real")
def wave_stencil_3d() -> Program:
    def simulate(pressure: Array, speed: Array) -> Array:
        def step(_: Array, state: Array) -> Array:
            previous, current = state
            neighbours = sum(jnp.roll(current, shift, axis) for shift in (1, -1) for axis in range(3))
            return current, 2 * current - previous + speed * (neighbours - 6 * current)

        return lax.fori_loop(0, 8, step, (pressure, pressure))[1]

    return simulate, (normal(200, 200, 200), np.abs(normal(200, 200, 200, scale=0.03)))


@workload("real")
def hamiltonian_monte_carlo() -> Program:
    def sample(key: Array, features: Array, labels: Array, position: Array) -> Array:
        def compute_energy(position: Array) -> Array:
            return (jax.nn.softplus(-labels * (features @ position))).sum() + position @ position / 2

        def leapfrog(_: Array, state: Array) -> Array:
            position, momentum = state
            momentum -= 1e-3 * jax.grad(compute_energy)(position)
            return position + 1e-3 * momentum, momentum

        position, _ = lax.fori_loop(0, 10, leapfrog, (position, jax.random.normal(key, position.shape)))
        return position, compute_energy(position)

    keys = integers(1 << 30, 8, 2).astype(np.uint32)
    arguments = keys, normal(150_000, 54, scale=0.3), np.sign(normal(150_000)), normal(8, 54, scale=0.1)
    return jax.vmap(sample, (0, None, None, 0)), arguments


@workload("real")
def large_argsort() -> Program:
    return jnp.argsort, (normal(2_000_000),)


@workload("real")
def large_argmax() -> Program:
    return lambda rows, vector: (rows.argmax(-1), vector.argmin()), (normal(96, 128_256), normal(12_000_000))


@workload("real")
def large_scatter() -> Program:
    def sum_messages(features: Array, sources: Array, targets: Array) -> Array:
        return jax.ops.segment_sum(features[sources], targets, len(features))

    return sum_messages, (normal(300_000, 32), integers(300_000, 2_000_000), integers(300_000, 2_000_000))


@workload("real")
def long_cumsum() -> Program:
    return jnp.cumsum, (normal(16_000_000),)
