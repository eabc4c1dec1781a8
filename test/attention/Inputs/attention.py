"""Runs attention as JAX writes it, with its scores recomputed, and compares with the unfused lowering on the CPU.

The sizes are small, so a schedule of kind "attention" asks for the fast path.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_platforms", "cpu")
rng = np.random.default_rng(0)


def create_operands(queries, keys, heads=2, key_heads=None, depth=24, value_depth=None):
    shapes = [
        (queries, heads, depth),
        (keys, key_heads or heads, depth),
        (keys, key_heads or heads, value_depth or depth),
    ]
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


def attend(q, k, v, mask_scores=lambda scores: scores, **softmax_options):
    scores = mask_scores(jnp.einsum("qhd,khd->hqk", q, k) / q.shape[-1] ** 0.5)
    return jnp.einsum("hqk,khd->qhd", jax.nn.softmax(scores, **softmax_options), v)


def attend_causally(q, k, v):
    return attend(q, k, v, lambda scores: jnp.where(jnp.tri(len(q), len(k), dtype=bool), scores, -1e30))


def compute_safe_softmax(scores):
    weights = jax.nn.softmax(scores)
    return jnp.where(~(~(scores == -jnp.inf)).any(-1, keepdims=True), 0, weights)


def attend_like_torch(q, k, v):
    q, k, v = (x.transpose(1, 0, 2) for x in (q, k, v))
    k, v = (jnp.repeat(x, len(q) // len(x), 0) for x in (k, v))
    bias = jnp.where(jnp.tri(q.shape[1], k.shape[1], dtype=bool), 0, -jnp.inf).astype(q.dtype)
    return compute_safe_softmax(q @ k.swapaxes(1, 2) * 0.25 + bias) @ v


def attend_in_window(q, k, v):
    return jax.nn.dot_product_attention(q, k, v, is_causal=True, local_window_size=(70, 0))


def attend_with_padding(q, k, v, bias, length):
    def mask_scores(scores):
        return jnp.where(jnp.arange(len(k)) < length, 3 * jnp.tanh(scores / 3) + bias, -1e9)

    return attend(q, k, v, mask_scores)


def add_gradients(function):
    def run(cotangent, q, k, v, *rest):
        result, pullback = jax.vjp(lambda *operands: function(*operands, *rest), q, k, v)
        return result, *pullback(cotangent)

    return run


def create_gradient_case(function, operands):
    shape = jax.eval_shape(function, *operands).shape
    return add_gradients(function), [rng.standard_normal(shape, np.float32), *operands]


def create_special_case():
    """Each mask has empty rows, and each operand is not finite at a position that most rows do not attend to."""
    q, k, v = create_operands(140, 140, depth=16)
    mask = np.tri(140, dtype=bool)
    mask[[5, 100]] = False

    def run(q, k, v, mask):
        nan_v, infinite_k = v.at[139, 0, 1].set(jnp.nan), k.at[135, 1, 2].set(jnp.inf)
        return (
            attend(q, k, v, lambda scores: jnp.where(mask, scores, -1e30)),
            attend(q + 1, k, v, lambda scores: jnp.where(mask, scores, -jnp.inf)),
            attend(q + 2, k, v, where=mask),
            compute_safe_softmax(q[:, 0] @ k[:, 0].T + jnp.where(mask, 0, -jnp.inf)) @ v[:, 0],
            attend_causally(q + 3, k, nan_v),
            attend(q + 4, infinite_k, v, lambda scores: scores + jnp.where(jnp.tri(140, dtype=bool), 0, -jnp.inf)),
            attend(
                jnp.round(q) * 4096,
                jnp.round(k),
                v,
                lambda scores: scores + jnp.where(jnp.tri(140, dtype=bool), 0, -1e4),
            ),
        )

    return run, [q, k, v, mask]


def create_padding_operands():
    return [
        *create_operands(37, 150, depth=16, value_depth=40),
        rng.standard_normal((2, 37, 150), np.float32),
        np.int32(83),
    ]


CASES = {
    "plain": lambda: (attend, create_operands(45, 77, depth=19, value_depth=13)),
    "causal": lambda: (attend_causally, create_operands(150, 150, depth=32)),
    "torch": lambda: (attend_like_torch, create_operands(130, 130, heads=4, key_heads=2)),
    "padding": lambda: (attend_with_padding, create_padding_operands()),
    "special": create_special_case,
    "causal_gradient": lambda: create_gradient_case(attend_causally, create_operands(139, 139)),
    "window_gradient": lambda: create_gradient_case(
        attend_in_window, create_operands(200, 200, heads=4, key_heads=2, depth=16)
    ),
    "torch_gradient": lambda: create_gradient_case(attend_like_torch, create_operands(70, 70, heads=4, key_heads=2)),
    "padding_gradient": lambda: create_gradient_case(attend_with_padding, create_padding_operands()),
    "dq_only": lambda: (jax.grad(lambda *operands: attend_causally(*operands).sum()), create_operands(70, 70)),
}


def export(function, operands, rounded_type, computed_type):
    def run(*arguments):
        arguments = [x.astype(rounded_type).astype(computed_type) if x.dtype == np.float32 else x for x in arguments]
        return [x.astype(np.float32) for x in jax.tree.leaves(function(*arguments))]

    return jax.jit(run).lower(*operands).as_text()


def request_attention(text, keys):
    attribute = f'{{hlo.schedule = {{kind = "attention"{keys}}}}}'
    return re.sub(r"(stablehlo.exponential %\w+) :", lambda match: f"{match[1]} {attribute} :", text)


def run_program(text, directory, flags):
    command = ["hlo-run", "-", f"--input={directory}/inputs.npz", f"--output={directory}/outputs.npz", *flags]
    subprocess.run(command, input=text, text=True, check=True)
    return list(np.load(directory / "outputs.npz").values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", help="NAME:TYPE")
    parser.add_argument("--target", action="append", help="TARGET[:CHIP[:KEYS]], where KEYS go into the schedule")
    parser.add_argument("--print", action="store_true", help="print the first program instead")
    options = parser.parse_args()
    failure_count = 0
    for case in options.cases:
        name, type_name = case.split(":")
        function, operands = CASES[name]()
        text = export(function, operands, type_name, type_name)
        if options.print:
            return print(request_attention(text, ""))
        with tempfile.TemporaryDirectory() as scratch:
            directory = Path(scratch)
            np.savez(directory / "inputs.npz", *operands)
            reference = export(function, operands, type_name, np.float32)
            expected = run_program(reference, directory, ["--fast-paths=false"])
            tolerance = {"float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}[type_name]
            for target in options.target:
                device, chip, keys = [*target.split(":"), "", ""][:3]
                flags = [f"--target={device}", *([f"--chip={chip}"] if chip else [])]
                actual = run_program(request_attention(text, keys and f", {keys}"), directory, flags)
                for index, (actual_array, expected_array) in enumerate(zip(actual, expected, strict=True)):
                    scale = np.abs(expected_array[np.isfinite(expected_array)]).max(initial=1)
                    is_close = np.isclose(
                        actual_array, expected_array, rtol=0, atol=tolerance * scale / 2, equal_nan=True
                    )
                    if not is_close.all():
                        position = tuple(np.argwhere(~is_close)[0].tolist())
                        print(
                            f"{case} on {target}: result {index} differs in {(~is_close).sum()} elements; "
                            f"at {position}, actual {actual_array[position]}, expected {expected_array[position]}"
                        )
                        failure_count += 1
    return sys.exit(failure_count != 0)


if __name__ == "__main__":
    main()
