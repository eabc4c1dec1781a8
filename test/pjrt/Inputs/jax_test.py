"""JAX on the plugin, in a process that has four CPU devices and HLO_DUMP_DIR."""

import concurrent.futures
import contextlib
import ctypes
import io
import os
import subprocess
import unittest
from pathlib import Path

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
from jax import lax
from jax.experimental import io_callback
from jax.experimental.layout import Format, Layout
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_allclose, assert_array_equal

JaxRuntimeError = jax.errors.JaxRuntimeError


def create_aligned_array(count):
    storage = np.zeros(count + 16, np.float32)
    start = -storage.ctypes.data % 64 // 4
    return storage[start : start + count]


class ArrayTest(unittest.TestCase):
    def test_plugin_is_default_backend(self):
        self.assertIn("mlir-hlo-plugins", jnp.ones(2).device.client.platform_version)
        self.assertEqual(len(jax.devices()), 4)

    def test_each_element_type_keeps_its_values(self):
        names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
        narrow = [name for name in dir(ml_dtypes) if name.startswith(("bfloat", "float4", "float8"))]
        narrow.remove("float8_e5m3fnu")
        dtypes = [*map(np.dtype, names.split()), *(getattr(ml_dtypes, name) for name in narrow)]
        dtypes += [ml_dtypes.int2, ml_dtypes.uint2, ml_dtypes.int4, ml_dtypes.uint4]
        with jax.enable_x64():
            arrays = [np.array([[1, 2, 1], [4, 1, -1]]).astype(dtype).T for dtype in dtypes]
            actual = jax.jit(lambda arrays: [array[::-1] for array in arrays])(arrays)
            for result, array in zip(actual, arrays, strict=True):
                self.assertEqual(result.dtype, array.dtype)
                self.assertEqual(np.asarray(result).tobytes(), array[::-1].tobytes(), array.dtype)

    def test_element_type_that_mlir_lacks(self):
        with self.assertRaisesRegex(JaxRuntimeError, "f8E5M3FNU is not supported"):
            jax.jit(lambda x: x.astype(ml_dtypes.float8_e5m3fnu))(1.0)

    def test_typed_keys_agree_with_xla(self):
        sample = jax.jit(lambda key: jax.random.bits(jax.random.split(key)[1], (3,)))
        actual = sample(jax.random.key(7))
        with jax.default_device(jax.devices("cpu")[0]):
            assert_array_equal(actual, sample(jax.random.key(7)))

    def test_host_memory_is_shared(self):
        source = create_aligned_array(64)
        array = jax.device_put(source)
        self.assertEqual(array.unsafe_buffer_pointer(), source.ctypes.data)
        self.assertEqual(np.from_dlpack(array).ctypes.data, source.ctypes.data)
        imported = jax.dlpack.from_dlpack(np.arange(3.0, dtype=np.float32), device=jax.devices()[1])
        self.assertEqual((imported + 1).device, jax.devices()[1])
        assert_array_equal(imported + 1, [1, 2, 3])

    def test_donated_array_is_updated_in_place(self):
        update = jax.jit(lambda table, index: table.at[index].add(1), donate_argnums=0)
        table = first = jnp.zeros((1024, 1024))
        address = table.unsafe_buffer_pointer()
        for index in range(3):
            table = update(table, index)
        self.assertEqual(table.unsafe_buffer_pointer(), address)
        self.assertTrue(first.is_deleted())
        assert_array_equal(np.asarray(table)[:4, 0], [1, 1, 1, 0])

    def test_donation_leaves_shared_memory_alone(self):
        increment = jax.jit(lambda x: x + 1, donate_argnums=0)
        source, array = create_aligned_array(64), jnp.zeros(64)
        view = np.asarray(array)
        assert_array_equal(increment(jax.device_put(source)), 1)
        assert_array_equal(increment(array), 1)
        assert_array_equal([source, view], 0)

    def test_column_major_result(self):
        column_major = Format(Layout((1, 0)), jax.sharding.make_single_device_sharding(jax.devices()[0]))
        x = np.arange(6, dtype=np.float32).reshape(2, 3)
        y = jax.jit(lambda x: x + 1, out_shardings=column_major)(x)
        self.assertEqual(y.format.layout.major_to_minor, (1, 0))
        assert_array_equal(y * 2, 2 * x + 2)


class ProgramTest(unittest.TestCase):
    def test_memory_analysis(self):
        compiled = jax.jit(lambda x, y: x + y.sum(), donate_argnums=0).lower(jnp.ones(8), jnp.ones(2)).compile()
        usage = compiled.memory_analysis()
        sizes = usage.argument_size_in_bytes, usage.output_size_in_bytes, usage.alias_size_in_bytes
        self.assertEqual(sizes, (40, 32, 32))

    def test_compile_error_has_source_location(self):
        call = jax.ffi.ffi_call("missing", jax.ShapeDtypeStruct((), np.float32))
        with self.assertRaisesRegex(JaxRuntimeError, r"jax_test\.py:\d+:\d+: .*missing"):
            jax.jit(lambda: call())()

    def test_compiler_options(self):
        def run(options):
            return jax.jit(lambda x: x + 1, compiler_options=options)(1)

        self.assertEqual(run({"hlo_options": "fast-paths=false"}), 2)
        with self.assertRaisesRegex(JaxRuntimeError, "fast-path"):
            run({"hlo_options": "fast-path=false"})

    def test_dumped_program_runs(self):
        def triple(x):
            return 3 * x

        jax.jit(triple)(np.int32([1, 2]))
        (path,) = Path(os.environ["HLO_DUMP_DIR"]).glob("jit_triple-*.mlir")
        subprocess.run(["hlo-run", path, "--input=2xi32=1,2", "--expect=2xi32=3,6"], check=True)

    def test_threads_compile_and_call(self):
        def run(factor):
            scale = jax.jit(lambda x: x * factor)
            return [int(scale(np.full(1 << 17, index)).sum()) >> 17 for index in range(4)]

        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            assert_array_equal(list(pool.map(run, range(8))), np.outer(range(8), range(4)))


class CallbackTest(unittest.TestCase):
    def test_ordered_prints(self):
        def count(start):
            lax.fori_loop(start, start + 2, lambda i, _: jax.debug.print("{}", i, ordered=True), None)
            jax.debug.print("end", ordered=True)

        with contextlib.redirect_stdout(io.StringIO()) as output:
            for start in (0, 5):
                jax.jit(count)(start)
            jax.effects_barrier()
        self.assertEqual(output.getvalue().split(), ["0", "1", "end", "5", "6", "end"])

    def test_callback_may_call_jax(self):
        def call_back(x):
            return np.asarray(jnp.cumsum(jax.device_put(np.asarray(x), jax.devices()[0])))

        x = np.float32([1, 2, 3])
        assert_array_equal(jax.jit(lambda x: jax.pure_callback(call_back, x, x * 2) + 1)(x), [3, 7, 13])

    def test_callback_takes_narrow_and_strided_arrays(self):
        arrays = [np.array([[1, -2], [3, -1]]).astype(dtype) for dtype in (jnp.int4, jnp.bfloat16, jnp.complex64, bool)]
        arrays.append(np.zeros((0, 0), jnp.float8_e4m3fn))
        actual = jax.pure_callback(lambda arrays: [np.asarray(array).T for array in arrays], arrays, arrays)
        for result, array in zip(actual, arrays, strict=True):
            assert_array_equal(result, array.T, strict=True)

    def test_unused_io_callback_runs(self):
        seen = []
        jax.jit(lambda x: (io_callback(seen.append, None, x + 1), x)[1])(1).block_until_ready()
        jax.effects_barrier()
        self.assertEqual(seen, [2])

    def test_exception_of_callback(self):
        def fail(x):
            raise ValueError(f"bad value {x}")

        with self.assertLogs(), self.assertRaisesRegex(JaxRuntimeError, r"(?s)bad value 1.*jax_test\.py:\d+"):
            jax.jit(lambda x: jax.pure_callback(fail, x, x))(1).block_until_ready()

    def test_ffi_handler(self):
        source = Path(__file__).with_name("Handlers.cpp")
        subprocess.run(["clang++", "-shared", "-fPIC", "-I", jax.ffi.include_dir(), source, "-o", "ffi.so"], check=True)
        jax.ffi.register_ffi_target("scale", jax.ffi.pycapsule(ctypes.CDLL("./ffi.so").scaleElements))
        x = np.float32([[10, 20, 30], [40, 50, 60]])
        scale = jax.ffi.ffi_call("scale", x, input_layouts=[(1, 0)], output_layouts=(1, 0))
        assert_array_equal(scale(x, factor=np.float32(2)), 2 * x + [[0, 2, 4], [1, 3, 5]])
        in_place = jax.ffi.ffi_call("scale", x, input_output_aliases={0: 0})
        assert_array_equal(in_place(x, factor=np.float32(1)), x + [[0, 1, 2], [3, 4, 5]])
        with self.assertRaisesRegex(JaxRuntimeError, "INVALID_ARGUMENT: factor is 0"):
            scale(x, factor=np.float32(0)).block_until_ready()


class PartitionTest(unittest.TestCase):
    def check_against_xla(self, create_function):
        """`create_function` takes a 2x2 mesh, and returns a function of a sharded 4x8 array."""
        x = np.arange(32, dtype=np.float32).reshape(4, 8)
        results = []
        for platform in ("hlo", "cpu"):
            mesh = Mesh(np.array(jax.devices(platform))[[2, 0, 3, 1]].reshape(2, 2), ("i", "j"))
            results.append(jax.jit(create_function(mesh))(jax.device_put(x, NamedSharding(mesh, P("i", "j")))))
        for actual, expected in zip(*map(jax.tree.leaves, results), strict=True):
            assert_allclose(actual, expected, rtol=1e-6)
            self.assertEqual(actual.sharding.spec, expected.sharding.spec)

    def test_automatic_sharding(self):
        def create_function(mesh):
            return lambda x: (x * 2, x.sum(), lax.with_sharding_constraint(x @ x.T, NamedSharding(mesh, P("j"))))

        self.check_against_xla(create_function)

    def test_collectives(self):
        def run_shard(x):
            return (
                lax.psum(x, "i") + lax.axis_index(("i", "j")),
                lax.all_gather(x, "j", axis=1, tiled=True),
                lax.psum_scatter(x, "i", tiled=True),
                lax.all_to_all(x, ("j", "i"), 1, 0, tiled=True),
                lax.ppermute(x, "j", [(0, 1)]),
            )

        self.check_against_xla(
            lambda mesh: jax.shard_map(run_shard, mesh=mesh, in_specs=P("i", "j"), out_specs=P("j", "i"))
        )

    def test_groups_loop_independently(self):
        def run_shard(x):
            return lax.fori_loop(0, 1 + 2 * lax.axis_index("i"), lambda _, x: x + lax.pmax(x, "j"), x)

        specs = {"in_specs": P("i", "j"), "out_specs": P("i", "j")}
        self.check_against_xla(lambda mesh: jax.shard_map(run_shard, mesh=mesh, check_vma=False, **specs))

    def test_nested_shard_map(self):
        def create_function(mesh):
            inner = jax.shard_map(
                lambda x: x - lax.pmean(x, "j"), in_specs=P(None, "j"), out_specs=P(None, "j"), axis_names={"j"}
            )
            outer = jax.shard_map(
                lambda x: inner(x).cumsum(1), mesh=mesh, in_specs=P("i"), out_specs=P("i"), axis_names={"i"}
            )
            return lambda x: lax.with_sharding_constraint(outer(x), NamedSharding(mesh, P()))

        self.check_against_xla(create_function)

    def test_partitioned_callback_gets_shards(self):
        seen = []
        sharding = NamedSharding(Mesh(np.array(jax.devices()), ("i",)), P("i"))
        x = jax.device_put(np.arange(8).reshape(4, 2), sharding)
        jax.jit(lambda x: jax.debug.callback(lambda x: seen.append(x.tolist()), x.sum(1), partitioned=True))(x)
        jax.effects_barrier()
        self.assertEqual(sorted(seen), [[1], [5], [9], [13]])

    def test_callback_runs_on_each_device(self):
        seen = []
        jax.pmap(lambda x: jax.debug.callback(lambda x: seen.append(int(x)), x))(np.arange(4))
        jax.effects_barrier()
        self.assertEqual(sorted(seen), [0, 1, 2, 3])


unittest.main()
