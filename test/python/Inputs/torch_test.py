import copy
import subprocess
import tempfile
import unittest
import warnings
from unittest import mock

import safetensors.torch
import torch
from torch import nn
from torch.testing import assert_close

import mlir_hlo


def compile_model(model, fallback=False, **keywords):
    return torch.compile(model, backend="hlo", options={"fallback": fallback}, **keywords)


def assert_agrees(function, *arguments, **keywords):
    assert_close(compile_model(function, **keywords)(*arguments), function(*arguments), check_stride=True)


class BackEndTest(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        torch.compiler.reset()
        warnings.filterwarnings("error", "torch-mlir cannot convert")

    def test_training_updates_weights_and_buffers(self):
        layers = [nn.Conv2d(2, 4, 3, stride=2), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
        expected = nn.Sequential(*layers, nn.Dropout(0.3), nn.Linear(16, 3))
        actual = copy.deepcopy(expected)
        images, labels = torch.randn(5, 2, 9, 9), torch.randint(3, (5,))
        for model in expected, compile_model(actual, fallback=True):
            torch.manual_seed(1)
            optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
            for _ in range(2):
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(images), labels).backward()
                optimizer.step()
        assert_close(actual.state_dict(), expected.state_dict())

    def test_graph_breaks_and_uncompiled_ops(self):
        def function(x):
            y = x.sin() if x.sum() > 0 else x.cos()
            return torch.linalg.eigvalsh(y @ y.T) + y[y > 0].sum()

        for sign in 1, -1:
            assert_agrees(function, sign * torch.rand(3, 3), fallback=True)
        with self.assertRaisesRegex(Exception, "_linalg_eigh.* cannot be compiled"):
            compile_model(lambda x: torch.linalg.eigvalsh(x))(torch.eye(3))

    def test_changed_shapes(self):
        def function(x, count):
            return (x.flatten() * x.shape[0])[:count].tanh()

        compiled = compile_model(function)
        for row_count in 2, 3, 5:
            x = torch.randn(row_count, 4, requires_grad=True)
            actual, expected = compiled(x, row_count + 1), function(x, row_count + 1)
            assert_close(actual, expected)
            assert_close(torch.autograd.grad(actual.sum(), x), torch.autograd.grad(expected.sum(), x))

    def test_mutations_views_and_strides(self):
        def function(x, y):
            x.mul_(2)
            z = y + 1
            return z, z[1], x.T

        x, y = torch.ones(2, 3), torch.randn(3, 4).T
        z, row, transposed = compile_model(function)(x, y)
        assert_close(z, y + 1, check_stride=True)
        assert_close(x, torch.full((2, 3), 2.0))
        self.assertEqual((row.data_ptr(), transposed.data_ptr()), (z[1].data_ptr(), x.data_ptr()))

    def test_element_types(self):
        for dtype in torch.bfloat16, torch.float64, torch.uint8, torch.int64:
            assert_agrees(lambda x: (x * 2, x > 3, x / 2), torch.tensor([1, 100, 127], dtype=dtype))

    def test_ops_that_torch_mlir_gets_wrong(self):
        def function(x, counts):
            pooled = nn.functional.max_pool2d(x[None], 3, stride=2, padding=1, return_indices=True)
            return x % -2.5, counts % 3, (counts - 2**40 - 1) // 7, x.max(1), x.argmin(), x.argmax(0), pooled

        x, counts = 5 * torch.randn(4, 5), torch.tensor([-4, 4, 0])
        x[1, 2], x[3, 0] = torch.nan, -torch.inf
        assert_close(compile_model(function)(x, counts), function(x, counts), equal_nan=True)
        assert_agrees(lambda counts: counts >> counts[:, None].abs(), counts, fallback=True)

    def test_indices(self):
        table = torch.randn(4, 2)
        assert_agrees(lambda table, rows: table[rows], table, torch.tensor([-1, 2, -4]))
        with self.assertRaisesRegex(IndexError, "aten.embedding is out of bounds for a dimension of size 4"):
            compile_model(lambda rows: nn.functional.embedding(rows, table))(torch.tensor([4]))

    def test_weights_are_not_copied(self):
        model, addresses = nn.Linear(8, 4), set()

        def compile_and_record(text):
            function = mlir_hlo.compile(text)
            return lambda *tensors: addresses.update(x.data_ptr() for x in tensors) or function(*tensors)

        with mock.patch("mlir_hlo.torch.compile", compile_and_record):
            assert_agrees(model, torch.randn(2, 8))
        self.assertLessEqual({model.weight.data_ptr(), model.bias.data_ptr()}, addresses)

    def test_export(self):
        import mlir_hlo.torch

        model = nn.Sequential(nn.Embedding(6, 4), nn.LayerNorm(4), nn.Linear(4, 6))
        model[2].weight = model[0].weight
        tokens = torch.tensor([[5, 0, 2]])
        with tempfile.TemporaryDirectory() as directory:
            mlir_hlo.torch.export(model, (tokens,), f"{directory}/model.mlir")
            flags = ["--input=model.safetensors", "--input=1x3xi64=5,0,2", "--output=result.safetensors"]
            subprocess.run(["hlo-run", "model.mlir", *flags], cwd=directory, check=True)
            assert_close(list(safetensors.torch.load_file(f"{directory}/result.safetensors").values()), [model(tokens)])
            with self.assertRaises(FileExistsError):
                mlir_hlo.torch.export(model, (tokens,), f"{directory}/model.mlir")


unittest.main()
