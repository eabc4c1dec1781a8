"""Generates text with GPT-2, one jitted step for each token, with a donated cache of keys and values.

JAX_PLATFORMS=hlo,cpu python examples/jax/gpt2.py "The quickest way to learn a language is"
"""

import argparse
import functools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import CompiledTokenizer, Tokenizer

HEAD_SIZE = 64
DEFAULT_MODEL = "openai-community/gpt2"
Weights = dict[str, jax.Array]
#: For each layer, the keys and the values, of shape [head, position, HEAD_SIZE].
Cache = list[tuple[jax.Array, jax.Array]]


def load_model(model: str) -> tuple[Weights, CompiledTokenizer]:
    """`model` is a directory, or a name on Hugging Face."""
    directory = Path(model)
    if not directory.is_dir():
        file_names = ["model.safetensors", "tokenizer.json"]
        directory = Path(snapshot_download(model, allow_patterns=file_names, max_workers=1))
    weights = {
        name.removeprefix("transformer."): jax.device_put(value)
        for name, value in load_file(directory / "model.safetensors").items()
        if not name.endswith(".attn.bias")  # The causal mask.
    }
    return weights, Tokenizer.from_file(directory / "tokenizer.json").compile()


def create_cache(weights: Weights, length: int) -> Cache:
    layer_count = sum(name.endswith(".ln_1.weight") for name in weights)
    shape = (len(weights["ln_f.weight"]) // HEAD_SIZE, length, HEAD_SIZE)
    return [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(layer_count)]


def normalize(x: jax.Array, weights: Weights, name: str) -> jax.Array:
    return (x - x.mean()) * jax.lax.rsqrt(x.var() + 1e-5) * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def project(x: jax.Array, weights: Weights, name: str) -> jax.Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


@functools.partial(jax.jit, donate_argnames="cache")
def predict_token(
    weights: Weights, token: jax.Array, position: jax.Array, cache: Cache
) -> tuple[jax.Array, jax.Array, Cache]:
    """Returns the most likely token after `token`, its position, and `cache` with one more row."""
    x = weights["wte.weight"][token] + weights["wpe.weight"][position]
    updated = []
    for index, (keys, values) in enumerate(cache):
        layer = f"h.{index}"
        projected = project(normalize(x, weights, f"{layer}.ln_1"), weights, f"{layer}.attn.c_attn")
        query, key, value = projected.reshape(3, -1, HEAD_SIZE)
        keys = jax.lax.dynamic_update_index_in_dim(keys, key, position, axis=1)
        values = jax.lax.dynamic_update_index_in_dim(values, value, position, axis=1)
        updated.append((keys, values))

        scores = jnp.einsum("hd,htd->ht", query, keys) / HEAD_SIZE**0.5
        attention = jax.nn.softmax(jnp.where(jnp.arange(keys.shape[1]) <= position, scores, -jnp.inf))
        x += project(jnp.einsum("ht,htd->hd", attention, values).reshape(-1), weights, f"{layer}.attn.c_proj")
        hidden = project(normalize(x, weights, f"{layer}.ln_2"), weights, f"{layer}.mlp.c_fc")
        x += project(jax.nn.gelu(hidden), weights, f"{layer}.mlp.c_proj")
    logits = weights["wte.weight"] @ normalize(x, weights, "ln_f")
    return logits.argmax(), position + 1, updated


def generate_tokens(weights: Weights, prompt: Sequence[int], token_count: int) -> Iterator[jax.Array]:
    """Yields `token_count` tokens, which stay on the device."""
    cache, position = create_cache(weights, len(prompt) + token_count), jnp.int32(0)
    for given in prompt:
        token, position, cache = predict_token(weights, jnp.int32(given), position, cache)
    yield token
    for _ in range(token_count - 1):
        token, position, cache = predict_token(weights, token, position, cache)
        yield token


def main() -> None:
    parser = argparse.ArgumentParser(description="Generates text with GPT-2.")
    parser.add_argument("prompt", nargs="?", default="The quickest way to learn a language is")
    parser.add_argument("--tokens", type=int, default=20, help="how many tokens to generate")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a directory, or a name on Hugging Face")
    options = parser.parse_args()

    weights, tokenizer = load_model(options.model)
    prompt = tokenizer.encode(options.prompt).ids
    max_token_count = len(weights["wpe.weight"]) - len(prompt)
    if not prompt or not 0 < options.tokens <= max_token_count:
        parser.error(f"give a prompt, and --tokens from 1 to {max_token_count}")

    generator = generate_tokens(weights, prompt, options.tokens)
    tokens = [next(generator).block_until_ready()]
    start = time.perf_counter()
    tokens += jax.block_until_ready(list(generator))
    seconds = time.perf_counter() - start
    print(tokenizer.decode(prompt + [int(token) for token in tokens]))
    print(f"{(len(tokens) - 1) / seconds:.1f} tokens a second after the first, on {jax.devices()[0]!r}")


if __name__ == "__main__":
    main()
