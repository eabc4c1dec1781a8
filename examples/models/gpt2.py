"""Generates text with GPT-2, exported from JAX and run by hlo-run, and compares it with JAX's own."""

import argparse
import sys
from pathlib import Path
from typing import Any

import hlo_run
import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

HEAD_SIZE = 64
Weights = dict[str, Any]


def load_weights(path: Path) -> Weights:
    """Reads a checkpoint, with the weights of the blocks stacked so that a scan can run them."""
    flat = {name.removeprefix("transformer."): value for name, value in load_file(path).items()}
    depth = sum(name.endswith(".ln_1.weight") for name in flat)
    layers = ["ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"]
    names = [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
    weights: Weights = {name: flat[name] for name in ("wte.weight", "wpe.weight", "ln_f.weight", "ln_f.bias")}
    weights["blocks"] = {name: np.stack([flat[f"h.{i}.{name}"] for i in range(depth)]) for name in names}
    return weights


def normalize(x: Any, weights: Weights, name: str) -> Any:
    return (x - x.mean()) * jax.lax.rsqrt(x.var() + 1e-5) * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def project(x: Any, weights: Weights, name: str) -> Any:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def predict(weights: Weights, token: Any, position: Any, cache: Any) -> tuple[Any, Any]:
    """The logits of the token after `token`, and the keys and values with those of `position` added."""

    def block(x: Any, layer: tuple[Weights, Any]) -> tuple[Any, Any]:
        own, past = layer
        parts = project(normalize(x, own, "ln_1"), own, "attn.c_attn").reshape(3, -1, HEAD_SIZE)
        past = jax.lax.dynamic_update_index_in_dim(past, parts[1:], position, 0)
        scores = jnp.einsum("hd,thd->ht", parts[0], past[:, 0]) / HEAD_SIZE**0.5
        attention = jax.nn.softmax(jnp.where(jnp.arange(past.shape[0]) <= position, scores, -jnp.inf))
        x += project(jnp.einsum("ht,thd->hd", attention, past[:, 1]).reshape(-1), own, "attn.c_proj")
        hidden = jax.nn.gelu(project(normalize(x, own, "ln_2"), own, "mlp.c_fc"))
        return x + project(hidden, own, "mlp.c_proj"), past

    embedded = weights["wte.weight"][token] + weights["wpe.weight"][position]
    x, cache = jax.lax.scan(block, embedded, (weights["blocks"], cache))
    return weights["wte.weight"] @ normalize(x, weights, "ln_f"), cache


def generate(weights: Weights, tokens: Any, given: Any) -> tuple[Any, Any]:
    """Fills `tokens` greedily after the first `given`. Also returns the logits of the last one."""
    depth, width = weights["blocks"]["ln_1.weight"].shape

    def step(position: Any, state: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
        tokens, cache, _ = state
        logits, cache = predict(weights, tokens[position], position, cache)
        following = jnp.where(position + 1 < given, tokens[position + 1], logits.argmax())
        return tokens.at[position + 1].set(following), cache, logits

    cache = jnp.zeros((depth, tokens.shape[0], 2, width // HEAD_SIZE, HEAD_SIZE))
    start = (tokens, cache, jnp.zeros(len(weights["wte.weight"])))
    tokens, _, logits = jax.lax.fori_loop(0, jnp.int32(tokens.shape[0] - 1), step, start)
    return tokens, logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The quickest way to learn a language is")
    parser.add_argument("--tokens", type=int, default=20, help="how many tokens to generate")
    parser.add_argument("--model", default="openai-community/gpt2", help="a directory, or a name on Hugging Face")
    parser.add_argument("--hlo-run", type=Path, default=hlo_run.BUILT)
    options = parser.parse_args()

    directory = Path(options.model)
    if not directory.is_dir():
        directory = Path(snapshot_download(options.model, allow_patterns=["model.safetensors", "tokenizer.json"]))
    tokenizer = Tokenizer.from_file(directory / "tokenizer.json").compile()
    weights = load_weights(directory / "model.safetensors")
    prompt = tokenizer.encode(options.prompt).ids
    room = len(weights["wpe.weight"]) - len(prompt)
    if not prompt or not 0 < options.tokens <= room:
        parser.error(f"give a prompt, and from 1 to {room} tokens")
    arguments = (weights, np.array(prompt + [0] * options.tokens, np.int32), np.int32(len(prompt)))

    # The length is symbolic, so the one artifact serves any prompt.
    any_length = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n", constraints=["n >= 2"]), np.int32)
    exported = jax.export.export(jax.jit(generate))(weights, any_length, arguments[2])
    tokens, logits = hlo_run.run(options.hlo_run, exported, jax.tree.leaves(arguments))
    print(tokenizer.decode(tokens.tolist()))

    expected_tokens, expected_logits = jax.jit(generate)(*arguments)
    print(f"The last logits are within {np.abs(logits - expected_logits).max():.1e} of JAX's.")
    if not np.array_equal(tokens, expected_tokens) or not np.allclose(logits, expected_logits, rtol=1e-4, atol=1e-3):
        sys.exit(f"error: JAX gives other results: {tokenizer.decode(expected_tokens.tolist())}")


if __name__ == "__main__":
    main()
