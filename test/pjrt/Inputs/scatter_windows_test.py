"""As JAX documents, a scatter drops the whole of a window that is partly out of bounds."""

import unittest

import jax
import numpy as np
from jax import lax
from numpy.testing import assert_array_equal


class ScatterWindowTest(unittest.TestCase):
    def test_one_dimension(self):
        dims = lax.ScatterDimensionNumbers((1,), (), (0,))
        starts = np.array([[-1], [1], [3], [4]], np.int32)
        actual = lax.scatter_add(np.zeros(5, np.float32), starts, np.ones((4, 2), np.float32), dims, mode="drop")
        assert_array_equal(actual, [0, 1, 1, 1, 1])

    def test_each_dimension_has_its_own_limit(self):
        dims = lax.ScatterDimensionNumbers((1, 2), (1,), (2, 1, 0))
        starts = np.array([[1, 0, 198], [2, 0, 0], [0, 1, 199], [0, 1, 0]], np.uint8)
        actual = lax.scatter(np.zeros((300, 2, 4), np.int32), starts, np.ones((4, 102, 3), np.int32), dims, mode="drop")
        expected = np.zeros((300, 2, 4), np.int32)
        expected[198:, 0, 1:] = expected[:102, 1, :3] = 1
        assert_array_equal(actual, expected)

    def test_batch(self):
        def add_window(row, start):
            return lax.scatter_add(row, start, np.ones(2, np.int32), lax.ScatterDimensionNumbers((0,), (), (0,)))

        actual = jax.vmap(add_window)(np.zeros((2, 3), np.int32), np.array([[1], [2]], np.int32))
        assert_array_equal(actual, [[0, 1, 1], [0, 0, 0]])


if __name__ == "__main__":
    unittest.main()
