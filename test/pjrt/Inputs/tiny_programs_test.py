"""Tiny programs skip LLVM's optimizations and keep their values. Any pipeline option turns that shortcut off."""

import unittest

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

OPTIMIZED = {"hlo_options": "fast-paths=true"}


def compile_twice(function, *arguments):
    lowered = jax.jit(function).lower(*arguments)
    return lowered.compile(), lowered.compile(OPTIMIZED)


def get_code_size(executable):
    return executable.memory_analysis().generated_code_size_in_bytes


class TinyProgramTest(unittest.TestCase):
    def test_results_have_the_same_bits(self):
        functions = {
            "elementwise": lambda x: jnp.tanh(x * x + x) / jnp.exp(x),
            "reduction": lambda x: jnp.sin(x).sum(1),
            "product": lambda x: x @ x.T,
            "scatter": lambda x: x.at[jnp.array([1, 1])].add(x[:2]),
            "branch": lambda x: lax.cond(x[0, 0].real > 0, jnp.exp, jnp.square, x),
        }
        values = np.random.default_rng(0).standard_normal((3, 13))
        for dtype in (jnp.float32, jnp.bfloat16, jnp.complex64):
            for name, function in functions.items():
                with self.subTest(name, dtype=dtype):
                    x = abs(values).astype(dtype)
                    default, optimized = compile_twice(function, x)
                    self.assertNotEqual(get_code_size(default), get_code_size(optimized))
                    self.assertEqual(np.asarray(default(x)).tobytes(), np.asarray(optimized(x)).tobytes())

    def test_larger_programs_are_optimized(self):
        def repeat_sine(x):
            return lax.fori_loop(0, 1000, lambda _, y: jnp.sin(y), x)

        cases = {
            "large operand": (jnp.sin, (100, 100)),
            "large result": (lambda x: jnp.broadcast_to(x, (1000, 8)), (8,)),
            "product": (lambda x: x @ x, (32, 32)),
            "loop in a callee": (lambda x: jax.jit(repeat_sine)(x), (8,)),
            "loop in a composite": (lax.composite(repeat_sine, name="test.repeat_sine"), (8,)),
        }
        for name, (function, shape) in cases.items():
            with self.subTest(name):
                default, optimized = compile_twice(function, np.ones(shape, np.float32))
                self.assertEqual(get_code_size(default), get_code_size(optimized))


if __name__ == "__main__":
    unittest.main()
