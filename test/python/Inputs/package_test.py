import importlib.util
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import mlir_hlo
from mlir_hlo import chlo, mhlo, stablehlo

TRANSFORMER = Path(sys.argv.pop(1))
ACCUMULATE = """
func.func @main(%total: tensor<3xf32> {jax.buffer_donor = true}, %addend: tensor<3xf32>) -> tensor<3xf32> {
  %sum = stablehlo.add %total, %addend : tensor<3xf32>
  return %sum : tensor<3xf32>
}"""


def small_model(x, w):
    product = stablehlo.dot_general(x, w, {"lhs_contracting_dimensions": [1], "rhs_contracting_dimensions": [0]})
    zero = stablehlo.constant(np.float32(0))
    positive = stablehlo.compare(product, stablehlo.broadcast_in_dim("tensor<2x3xf32>", zero, []), "GT")
    (sums,) = stablehlo.reduce([chlo.square(product)], [zero], [1], stablehlo.add)
    return sums, positive


class Builders(unittest.TestCase):
    def test_a_built_model_gives_numpys_values(self):
        run = mlir_hlo.compile(mlir_hlo.build(small_model, "tensor<2x4xf32>", "tensor<4x3xf32>"))
        x, w = np.arange(8, dtype=np.float32).reshape(2, 4) - 3, np.arange(12, dtype=np.float32).reshape(4, 3)
        sums, positive = run(x, w)
        assert_array_equal(sums, np.square(x @ w).sum(1))
        assert_array_equal(positive, x @ w > 0)

    def test_a_loop_in_mhlo(self):
        def halve_until_small(x):
            limit, two = mhlo.constant(np.int32(10)), mhlo.constant(np.int32(2))
            return mhlo.while_([x], lambda v: mhlo.compare(v, limit, "GE"), lambda v: mhlo.divide(v, two))

        self.assertEqual(mlir_hlo.compile(mlir_hlo.build(halve_until_small, "tensor<i32>"))(100), 6)

    def test_errors_are_raised_at_the_op(self):
        kept = []

        def mismatched(x, y):
            kept.append(x)
            stablehlo.add(x, y)
            self.fail("went on after a bad op")

        with self.assertRaisesRegex(mlir_hlo.Error, "stablehlo.add"):
            mlir_hlo.build(mismatched, "tensor<2xf32>", "tensor<3xf32>")
        self.assertEqual(kept[0].type, "tensor<2xf32>")
        for error, text, body in [
            (mlir_hlo.Error, "another program", lambda x: stablehlo.abs(kept[0])),
            (mlir_hlo.Error, "'BIGGER' is not a ComparisonDirection", lambda x: stablehlo.compare(x, x, "BIGGER")),
            (mlir_hlo.Error, "no field 'lhs'", lambda x: stablehlo.dot_general(x, x, {"lhs": [0]})),
            (TypeError, "expected the result of a builder", lambda x: stablehlo.add(x, 1)),
            (ZeroDivisionError, "", lambda x: stablehlo.sort([x], lambda a, b: 1 / 0)),
        ]:
            with self.assertRaisesRegex(error, text):
                mlir_hlo.build(body, "tensor<2xf32>")
        with self.assertRaisesRegex(mlir_hlo.Error, "inside mlir_hlo.build"):
            stablehlo.abs(kept[0])


class Modules(unittest.TestCase):
    def test_walking(self):
        ops = {op.name: op for op in mlir_hlo.build(small_model, "tensor<2x4xf32>", "tensor<4x3xf32>").walk()}
        reduce = ops["stablehlo.reduce"]
        self.assertEqual(reduce.attributes, {"dimensions": [1]})
        self.assertEqual([op.name for op in reduce.regions[0]], ["stablehlo.add", "stablehlo.return"])
        self.assertEqual([value.op for value in reduce.operands], [ops["chlo.square"], ops["stablehlo.constant"]])
        self.assertEqual(reduce.results[0].type, "tensor<2xf32>")
        self.assertIsNone(ops["stablehlo.dot_general"].operands[0].op)

    def test_constants_come_back_as_arrays(self):
        for array in np.array([True, False, True]), np.full((2, 2), 1.5, ml_dtypes.bfloat16), np.complex64([1j, 2]):
            constant = mlir_hlo.build(lambda array=array: stablehlo.constant(array)).walk()[1]
            assert_array_equal(constant.attributes["value"], array, strict=True)

    def test_passes_give_a_new_module(self):
        module = mlir_hlo.parse(bytes(mlir_hlo.build(stablehlo.negate, "tensor<ui8>")))
        lowered = module.run_passes("hlo-to-cpu{compile-to=linalg}")
        self.assertIn("stablehlo.negate", str(module))
        self.assertNotIn("stablehlo", str(lowered))
        assert_array_equal(mlir_hlo.compile(lowered)(1), np.uint8(255), strict=True)
        with self.assertRaisesRegex(mlir_hlo.Error, "no-such-pass"):
            module.run_passes("no-such-pass")
        with self.assertRaisesRegex(mlir_hlo.Error, "<program>:1:1: error"):
            mlir_hlo.parse("nonsense")


class Calls(unittest.TestCase):
    def test_the_transformer_from_several_threads(self):
        run = mlir_hlo.compile(TRANSFORMER / "model.mlir")
        with ThreadPoolExecutor(3) as pool:
            for logits in pool.map(run, [np.load(TRANSFORMER / "tokens.npy")] * 12):
                assert_allclose(logits, np.load(TRANSFORMER / "logits.npy"), atol=1e-4)

    def test_arrays_are_not_copied(self):
        class OnlyDLPack:
            def __dlpack__(self, **keywords):
                return array.__dlpack__(**keywords)

        run = mlir_hlo.compile("""func.func @address(%x: memref<?xf32>) -> index {
            %address = memref.extract_aligned_pointer_as_index %x : memref<?xf32> -> index
            return %address : index }""")
        array = np.zeros(100, np.float32)
        self.assertEqual(run(array), array.ctypes.data)
        self.assertEqual(run(OnlyDLPack()), array.ctypes.data)
        with self.assertRaisesRegex(mlir_hlo.Error, "must be a writable, row-major array"):
            run(array[::2])

    def test_layouts_and_types(self):
        run = mlir_hlo.compile(mlir_hlo.build(lambda x: stablehlo.add(x, x), "tensor<?x2xbf16>"))
        x = np.arange(6).reshape(2, 3).astype(ml_dtypes.bfloat16).T
        assert_array_equal(run(x), x + x, strict=True)
        for arguments, text in [
            ((), "takes 1 inputs, but got 0"),
            ((x.T,), r"input 0 of @main must be \?x2xbf16, but is 2x3xbf16"),
            ((x.astype(np.uint16),), "input 0 of @main must hold bfloat16, but holds uint16"),
            ((None,), "holds object"),
        ]:
            with self.assertRaisesRegex(mlir_hlo.Error, text):
                run(*arguments)

    def test_buffers_stay_on_the_device(self):
        for target in "cpu", "rocdl-emu", "vulkan":
            step = mlir_hlo.compile(ACCUMULATE, target=target)
            device, ones = step.device, np.ones(3, np.float32)
            first = total = device.create_buffer(ones)
            addend = device.create_buffer(2 * ones)
            counts, used_bytes = device.transfer_counts, device.bytes_in_use
            for _ in range(4):
                total = step.call_on_device(total, addend)
            self.assertEqual((device.transfer_counts, device.bytes_in_use), (counts, used_bytes))
            self.assertEqual((total.shape, total.dtype, total.device), ((3,), np.float32, device))
            assert_array_equal(np.asarray(total), 9 * ones, strict=True)
            self.assertEqual(device.transfer_counts["bytes_to_host"], counts["bytes_to_host"] + 12 * (target != "cpu"))

            self.assertTrue(first.is_deleted)
            for arguments, text in [
                ((first, addend), "input 0 of @main was donated"),
                ((total, device.create_buffer(np.int32([1, 2, 3]))), "must hold float32, but holds int32"),
                ((total, device.create_buffer(ones[:2])), "must be 3xf32, but is 2xf32"),
            ]:
                with self.assertRaisesRegex(mlir_hlo.Error, text):
                    step(*arguments)
            assert_array_equal(step(total, total), 18 * ones)
            assert_array_equal(step(ones, addend), [3, 3, 3])
            assert_array_equal(ones, [1, 1, 1])

    def test_a_buffer_belongs_to_one_device(self):
        first, second = (mlir_hlo.compile(ACCUMULATE, target="rocdl-emu", device=index) for index in (0, 1))
        buffer = first.device.create_buffer(np.ones(3, np.float32))
        with self.assertRaisesRegex(mlir_hlo.Error, "is on emulator:0, but the function is on emulator:1"):
            second(buffer, buffer)
        assert_array_equal(second(second.device.create_buffer(buffer), [1, 2, 3]), [2, 3, 4])

    def test_narrow_results_are_valid_arguments(self):
        for target in "cpu", "rocdl-emu", "vulkan":
            for size in 1, 67:
                for dtype, name in (
                    (ml_dtypes.int4, "i4"),
                    (ml_dtypes.uint4, "ui4"),
                    (ml_dtypes.float4_e2m1fn, "f4E2M1FN"),
                ):
                    tensor, wide_tensor = f"tensor<{size}x{name}>", f"tensor<{size}xf32>"
                    narrow = mlir_hlo.build(lambda x, tensor=tensor: stablehlo.convert(tensor, x), wide_tensor)
                    widen = mlir_hlo.build(lambda x, tensor=wide_tensor: stablehlo.convert(tensor, x), tensor)
                    x = np.resize(np.float32([3, 1] if name == "ui4" else [-3, 1]), size)
                    buffer = mlir_hlo.compile(narrow, target=target).call_on_device(x)
                    assert_array_equal(np.asarray(buffer), x.astype(dtype), strict=True)
                    assert_array_equal(mlir_hlo.compile(widen, target=target)(buffer), x)

    @unittest.skipUnless(importlib.util.find_spec("jax"), "needs jax")
    def test_jit_takes_pytrees(self):
        import jax

        def f(parameters, x, scale):
            return {"y": jax.nn.softmax(x @ parameters["w"]) * scale, "pair": (x.sum(), x.argmax())}

        for rows in 3, 5, 3:
            arguments = {"w": jax.numpy.eye(4)}, np.random.default_rng(rows).normal(size=(rows, 4))
            actual, expected = mlir_hlo.jit(f)(*arguments, scale=2.0), jax.jit(f)(*arguments, scale=2.0)
            jax.tree.map(lambda a, b: assert_allclose(a, b, atol=1e-5), actual, expected)

    def test_host_transfers_call_back(self):
        program = TRANSFORMER.parents[1] / "test/collectives/host-transfers.mlir"
        infeed, channels = (mlir_hlo.compile(program, function=name) for name in ("infeed", "channels"))
        sent = {}
        result = infeed.call_with_callbacks(on_send=sent.__setitem__, on_receive=lambda _: np.float32([3, 4]))
        assert_array_equal(result, [3, 4])
        assert_array_equal(sent[None], [6, 8])
        result = channels.call_with_callbacks(np.int32(7), on_send=sent.__setitem__, on_receive=np.int32)
        self.assertEqual((result, sent[5]), (13, 7))
        with self.assertRaisesRegex(mlir_hlo.Error, "must be 2xf32, but is 3xf32"):
            infeed.call_with_callbacks(on_receive=lambda _: np.float32([1, 2, 3]))
        with self.assertRaises(ZeroDivisionError):
            infeed.call_with_callbacks(on_receive=lambda _: 1 / 0)
        with self.assertRaisesRegex(mlir_hlo.Error, "from the host, but there is no callback"):
            infeed()

    @unittest.skipUnless(importlib.util.find_spec("jax"), "needs jax")
    def test_jit_takes_large_constants_and_typed_keys(self):
        import jax

        weights, offsets = np.arange(4096, dtype=np.float32), jax.device_put(jax.numpy.ones(4096), jax.devices()[0])
        captured_keys = jax.random.split(jax.random.key(1), 512)
        add_offsets = jax.jit(lambda x: x + offsets)

        def f(key, x):
            noise = jax.random.uniform(key, (4096,)) + jax.random.uniform(captured_keys[7])
            return jax.random.split(key), add_offsets(x * weights) + noise

        for key in jax.random.key(0), jax.random.key(0, impl="rbg"):
            (actual_keys, actual), (expected_keys, expected) = mlir_hlo.jit(f)(key, 2.0), jax.jit(f)(key, 2.0)
            self.assertTrue((actual_keys == expected_keys).all())
            assert_allclose(actual, expected, rtol=1e-6)

    @unittest.skipUnless(importlib.util.find_spec("jax"), "needs jax")
    def test_jit_lowers_for_the_cpu(self):
        import jax.extend

        def f(x):
            return jax.lax.platform_dependent(x, cpu=lambda x: x + 1, default=lambda x: x - 1)

        with mock.patch.object(type(jax.extend.backend.get_backend()), "_raw_platform", "tpu"):
            self.assertNotIn("add", jax.jit(f).lower(np.float32(1)).as_text())
            self.assertEqual(mlir_hlo.jit(f)(np.float32(1)), 2)


unittest.main()
