"""Calls the LAPACK entry points of the runtime whose path is the argument."""

import ctypes
import os
import random
import sys
from array import array
from concurrent.futures import ThreadPoolExecutor
from itertools import product

runtime = ctypes.CDLL(sys.argv[1])
lapacke = ctypes.CDLL("liblapacke.so.3")
COLUMN_MAJOR = 102
random.seed(0)


class Buffer(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("allocated", "data", "offset", "size", "stride")]


def pack(precision, values):
    parts = [part for value in values for part in (value.real, value.imag)[: 1 + (precision in "cz")]]
    return array("f" if precision in "sc" else "d", parts)


def unpack(precision, parts):
    return list(map(complex, parts[::2], parts[1::2]) if precision in "cz" else parts)


def create_random(precision, count, scale=1):
    return pack(precision, [scale * complex(random.uniform(-1, 1), random.uniform(-1, 1)) for _ in range(count)])


def create_dominant(precision, order):
    """Each triangle is well conditioned, and that of a positive definite matrix."""
    values = unpack(precision, create_random(precision, order * order))
    values[:: order + 1] = [2 * order + 1.0] * order
    return pack(precision, values)


def get_pointer(parts):
    return ctypes.c_void_p(parts.buffer_info()[0])


def get_arguments(name, batch, m, n, options, arrays):
    options = [ord(option) if isinstance(option, str) else option for option in [*options, 0, 0, 0, 0][:4]]
    arguments = [ctypes.c_int64(number) for number in (batch, m, n, *options)]
    for index, parts in enumerate(arrays):
        address, count = parts.buffer_info()
        is_complex = name[0] in "cz" and parts.typecode != "i" and (name[1:], index) != ("heevd", 2)
        arguments.append(ctypes.pointer(Buffer(address, address, 0, count // (1 + is_complex), 1)))
    return arguments


def call_runtime(name, m, n, options, *arrays, batch=1):
    runtime[f"_mlir_ciface_hlo_lapack_{name}_ffi"](*get_arguments(name, batch, m, n, options, arrays))


def call_lapacke(name, *arguments):
    def convert(value):
        return get_pointer(value) if isinstance(value, array) else ord(value) if isinstance(value, str) else value

    return lapacke[f"LAPACKE_{name}"](COLUMN_MAJOR, *map(convert, arguments))


def assert_close(actual, expected, case):
    tolerance = (1e-4 if expected.typecode == "f" else 1e-12) * max(map(abs, expected), default=0)
    assert all(abs(x - y) <= tolerance for x, y in zip(actual, expected, strict=True)), (case, actual, expected)


def test_lu_matches_lapack(precision, m, n):
    values = unpack(precision, create_random(precision, m * n))
    for a in pack(precision, values), pack(precision, [0.0] * m + values[m:]):
        actual, expected, info = a[:], a[:], array("i", [9])
        pivots, expected_pivots = (array("i", [0] * min(m, n)) for _ in range(2))
        call_runtime(precision + "getrf", m, n, [], a, actual, pivots, info)
        assert info[0] == call_lapacke(precision + "getrf", m, n, expected, m, expected_pivots)
        assert pivots == expected_pivots
        assert_close(actual, expected, ("getrf", precision, m, n))


def test_qr_matches_lapack(precision, m, n):
    k = min(m, n)
    # The squares of the elements overflow or underflow.
    extreme = 1e30 if precision in "sc" else 1e250
    for scale in 1, extreme, 1 / extreme, 0:
        a = create_random(precision, m * n, scale)
        actual, expected = a[:], a[:]
        tau, expected_tau = (create_random(precision, k) for _ in range(2))
        call_runtime(precision + "geqrf", m, n, [], a, actual, tau)
        call_lapacke(precision + "geqrf", m, n, expected, m, expected_tau)
        assert_close(actual, expected, ("geqrf", precision, m, n, scale))
        assert_close(tau, expected_tau, ("tau", precision, m, n, scale))

        name = precision + ("ungqr" if precision in "cz" else "orgqr")
        reflectors = pack(precision, (unpack(precision, actual) + [1.0] * m * m)[: m * m])
        actual, expected = reflectors[:], reflectors[:]
        call_runtime(name, m, m, [], reflectors, tau, actual)
        call_lapacke(name, m, m, k, expected, m, tau)
        assert_close(actual, expected, (name, m, k, scale))


def test_cholesky_matches_lapack(precision, n):
    for triangle in "LU":
        a, info = create_dominant(precision, n), array("i", [9])
        actual, expected = a[:], a[:]
        call_runtime(precision + "potrf", n, n, [triangle], a, actual, info)
        assert info[0] == call_lapacke(precision + "potrf", triangle, n, expected, n) == 0
        assert_close(actual, expected, ("potrf", precision, triangle, n))
        for last, expected_info in (-1.0, n), (float("nan"), -1):
            a = pack(precision, [*unpack(precision, a)[:-1], last])
            call_runtime(precision + "potrf", n, n, [triangle], a, actual, info)
            assert info[0] == expected_info


def test_eigh_matches_lapack(precision, n):
    name = precision + ("heevd" if precision in "cz" else "syevd")
    extreme = 1e36 if precision in "sc" else 1e305
    for mode, triangle, scale in product("NV", "LU", [1, extreme, 1 / extreme]):
        a, info = create_random(precision, n * n, scale), array("i", [9])
        actual, expected = a[:], a[:]
        values, expected_values = (array(a.typecode, [0] * n) for _ in range(2))
        call_runtime(name, n, n, [mode, triangle], a, actual, values, info)
        assert info[0] == call_lapacke(name, mode, triangle, n, expected, n, expected_values) == 0
        assert_close(values, expected_values, (name, mode, triangle, n, scale))
        if mode == "V":
            # An eigenvector's sign may depend on rounding.
            x, y = unpack(precision, actual), unpack(precision, expected)
            dots = [abs(sum(x[i].conjugate() * y[i] for i in range(j, j + n))) for j in range(0, n * n, n)]
            assert_close(dots, array(a.typecode, [1] * n), (name, triangle, n, scale))


def test_triangular_solve_inverts_product(precision, m, n):
    for side, triangle, transpose, diagonal in product("LR", "LU", "NTC", "NU"):
        order = m if side == "L" else n
        values = unpack(precision, create_random(precision, order * order, 1 / order))
        values[:: order + 1] = [value + 2 for value in values[:: order + 1]]
        a, expected = pack(precision, values), create_random(precision, m * n)
        b, one = expected[:], pack(precision, [1.0])
        alpha = {"s": ctypes.c_float(1), "d": ctypes.c_double(1)}.get(precision, get_pointer(one))
        modes = 141 + (side == "R"), 121 + (triangle == "L"), 111 + "NTC".index(transpose), 131 + (diagonal == "U")
        lapacke[f"cblas_{precision}trmm"](COLUMN_MAJOR, *modes, m, n, alpha, get_pointer(a), order, get_pointer(b), m)
        actual = b[:]
        call_runtime(precision + "trsm", m, n, [side, triangle, transpose, diagonal], a, b, actual)
        assert_close(actual, expected, ("trsm", precision, side, triangle, transpose, diagonal, m, n))


def test_batch_matches_single_matrix(n):
    batch = 100_000 // (n * n)
    a, b = create_dominant("s", n), create_random("s", n * n)
    info, vector = array("i", [0]), create_random("s", n)
    for name, options, operands, results in [
        ("sgetrf", [], [a], [a, array("i", [0] * n), info]),
        ("spotrf", ["L"], [a], [a, info]),
        ("strsm", "LLNN", [a, b], [b]),
        ("ssyevd", "NL", [a], [a, vector, info]),
    ]:
        expected, actual = [parts[:] for parts in results], [parts * batch for parts in results]
        call_runtime(name, n, n, options, *operands, *expected)
        call_runtime(name, n, n, options, *(parts * batch for parts in operands), *actual, batch=batch)
        for whole, single in zip(actual, expected, strict=True):
            for chunk in {whole[i : i + len(single)].tobytes() for i in range(0, len(whole), len(single))}:
                assert_close(array(single.typecode, chunk), single, (name, n))


def test_vectorized_batch_matches_single_matrices(precision, m, n):
    """Every fifth matrix is singular or has a NaN, and the last ones fill no vector."""
    batch, info = 21, array("i", [9])

    def create_matrices(create):
        matrices = [create() for _ in range(batch)]
        for index in range(0, batch, 5):
            matrices[index][0] = float("nan") if index % 2 else 0
            matrices[index][1:m] = array(matrices[0].typecode, [0] * (len(matrices[0][1:m])))
        return matrices

    general, square = create_matrices(lambda: create_random(precision, m * n)), create_dominant(precision, m)
    cases = [("getrf", m, n, "", [general], [general[0], array("i", [0] * min(m, n)), info])]
    for triangle in "LU":
        cases.append(
            ("potrf", m, m, triangle, [create_matrices(lambda: create_dominant(precision, m))], [square, info])
        )
    for options in product("LR", "LU", "NT", "NU"):
        order = m if options[0] == "L" else n
        a = [create_dominant(precision, order) for _ in range(batch)]
        cases.append(("trsm", m, n, options, [a, [create_random(precision, m * n) for _ in a]], [general[0]]))
    for name, rows, columns, options, operands, results in cases:
        actual = [parts * batch for parts in results]
        joined = [array(each[0].typecode, [x for parts in each for x in parts]) for each in operands]
        call_runtime(precision + name, rows, columns, options, *joined, *actual, batch=batch)
        for index in range(batch):
            expected = [parts[:] for parts in results]
            call_runtime(precision + name, rows, columns, options, *(each[index] for each in operands), *expected)
            for whole, single in zip(actual, expected, strict=True):
                part = whole[index * len(single) :][: len(single)]
                if part.tobytes() != single.tobytes():
                    assert_close(part, single, (precision, name, options, m, n, index))


def test_workspace_size_that_no_float_holds():
    n = 2900
    assert array("f", [1 + 6 * n + 2 * n * n])[0] < 1 + 6 * n + 2 * n * n
    a, expected, info = array("f", [0]) * (n * n), array("f", range(n)), array("i", [9])
    a[:: n + 1] = expected[::-1]
    actual = array("f", [0]) * n
    call_runtime("ssyevd", n, n, "VL", a, a[:], actual, info)
    assert info[0] == 0 and actual == expected


def test_workspace_overflow_is_refused():
    """The refusal comes before any element is read, so the buffers are empty."""
    read_end, write_end = os.pipe()
    for name, m, n, options in [
        ("ssyevd", 32767, 32767, "VL"),
        ("zheevd", 40000, 40000, "VU"),
        ("dgesdd", 24000, 24000, "S"),
        ("cgesdd", 21000, 22000, "A"),
        ("sgesvd", 47000, 47000, "A"),
        ("sgeqrf", 200, 70_000_000, ""),
        ("dgeqp3", 2, 800_000_000, ""),
    ]:
        # Outside of hlo_guard, an error ends the process.
        if (child := os.fork()) == 0:
            os.dup2(write_end, 2)
            call_runtime(name, m, n, options, *[array("f")] * 6)
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
        assert f"a {m}x{n} matrix is too large for {name}" in os.read(read_end, 1000).decode()


test_workspace_overflow_is_refused()
for precision, (m, n) in product("sdcz", [(1, 1), (2, 2), (5, 1), (1, 6), (7, 3), (3, 8), (8, 8), (16, 16), (17, 20)]):
    test_lu_matches_lapack(precision, m, n)
    test_qr_matches_lapack(precision, m, n)
    test_cholesky_matches_lapack(precision, n)
    test_eigh_matches_lapack(precision, n)
    test_triangular_solve_inverts_product(precision, m, n)
for precision, (m, n) in product("sd", [(1, 1), (2, 7), (6, 3), (16, 16)]):
    test_vectorized_batch_matches_single_matrices(precision, m, n)
runtime.hlo_set_thread_count(4)
with ThreadPoolExecutor(2) as callers:
    list(callers.map(test_batch_matches_single_matrix, [5, 17, 17, 17] * 5))
test_workspace_size_that_no_float_holds()
