"""Programs that pass a large batch to LAPACK, a sort or an FFT, and check every result by an identity."""

import math

from builder import COMPLEXES, Value, array
from checked import CheckedProgram, get_real_type

LAPACK_PREFIXES = {"f32": "s", "f64": "d", "complex<f32>": "c", "complex<f64>": "z"}
COLUMN_MAJOR = {1: "[0]", 2: "[1, 0]", 3: "[1, 2, 0]"}
LOWER = "uplo = 76 : ui8"
# The largest error, in epsilons of the element type, for values of about 1.
ERROR_LIMIT = 200.0


class LibraryProgram(CheckedProgram):
    def choose_batch_size(self, problem_size: int) -> int:
        limit = max(self.options.elements // problem_size, 4)
        return self.random.randint(limit // 2, limit)

    def call_lapack(self, routine: str, operands: list[Value], results: list[tuple], config: str = "") -> list[Value]:
        def format_layouts(ranks: list[int]) -> str:
            return ", ".join(f"dense<{COLUMN_MAJOR[rank]}> : tensor<{rank}xindex>" for rank in ranks)

        attributes = f'call_target_name = "lapack_{LAPACK_PREFIXES[operands[0].element]}{routine}_ffi"'
        attributes += f", mhlo.backend_config = {{{config}}}"
        attributes += f", operand_layouts = [{format_layouts([x.rank for x in operands])}]"
        attributes += f", result_layouts = [{format_layouts([len(shape) for shape, _ in results])}]"
        values = self.op("custom_call", operands, results, attributes)
        return values if len(results) > 1 else [values]

    def select_triangle(self, direction: str, x: Value, other: Value | None = None) -> Value:
        """`x` where the row compares so with the column, and elsewhere `other` or zero."""
        condition = self.compare(direction, self.iota(x.shape, 1), self.iota(x.shape, 2))
        return self.same("select", condition, x, other or self.splat(0, x.shape, x.element))

    def build_identity(self, like: Value) -> Value:
        return self.select_triangle("EQ", self.splat(1, like.shape, like.element))

    def build_adjoint(self, x: Value) -> Value:
        x = self.same("transpose", x, attributes=f"permutation = {array([0, 2, 1])}")
        if x.element not in COMPLEXES:
            return x
        real, imaginary = (self.op(part, [x], [(x.shape, COMPLEXES[x.element])]) for part in ("real", "imag"))
        return self.op("complex", [real, self.same("negate", imaginary)], [(x.shape, x.element)])

    def multiply_matrices(self, lhs: Value, rhs: Value) -> Value:
        numbers = "lhs_batching_dimensions = [0], rhs_batching_dimensions = [0]"
        numbers += ", lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]"
        return self.same("dot_general", lhs, rhs, attributes=f"dot_dimension_numbers = #stablehlo.dot<{numbers}>")

    def scale_columns(self, x: Value, factors: Value) -> Value:
        operands, dimensions = [self.convert(factors, x.element)], f"broadcast_dimensions = {array([0, 2])}"
        return self.same("multiply", x, self.op("broadcast_in_dim", operands, [(x.shape, x.element)], dimensions))

    def check_lapack(self, routine: str) -> list[Value]:
        """Multiplies the factors again. The matrices are diagonally dominant, so that LU needs no pivoting."""
        order, element = self.random.choice([2, 3, 5, 8, 17, 40]), self.random.choice(list(LAPACK_PREFIXES))
        count, is_complex = self.choose_batch_size(order * order), element in COMPLEXES
        matrix, info = ([count, order, order], element), ([count], "i32")
        spectrum = ([count, order], get_real_type(element))
        a = self.add_uniform(*matrix, radius=0.2 / order)
        a = self.same("add", a, self.build_adjoint(a)) if routine in ("potrf", "syevd") else a
        a = self.same("add", a, self.build_identity(a))

        if routine == "getrf":
            packed = self.call_lapack(routine, [a], [matrix, ([count, order], "i32"), info])[0]
            lhs, rhs = self.select_triangle("GT", packed, self.build_identity(a)), self.select_triangle("LE", packed)
        elif routine == "potrf":
            lhs = self.select_triangle("GE", self.call_lapack(routine, [a], [matrix, info], LOWER)[0])
            rhs = self.build_adjoint(lhs)
        elif routine == "trsm":
            lhs, a = self.select_triangle("GE", a), self.add_uniform(*matrix)
            config = f"diag = 78 : ui8, side = 76 : ui8, trans_x = 78 : ui8, {LOWER}"
            rhs = self.call_lapack(routine, [lhs, a], [matrix], config)[0]
        elif routine == "geqrf":
            reflectors = self.call_lapack(routine, [a], [matrix, ([count, order], element)])
            lhs = self.call_lapack("ungqr" if is_complex else "orgqr", reflectors, [matrix])[0]
            rhs = self.select_triangle("LE", reflectors[0])
        elif routine == "syevd":
            results, config = [matrix, spectrum, info], f"mode = 86 : ui8, {LOWER}"
            vectors, values, _ = self.call_lapack("heevd" if is_complex else routine, [a], results, config)
            lhs, rhs = self.scale_columns(vectors, values), self.build_adjoint(vectors)
        else:
            results = [matrix, spectrum, matrix, matrix, info]
            _, values, vectors, rhs, _ = self.call_lapack(routine, [a], results, "mode = 65 : ui8")
            lhs = self.scale_columns(vectors, values)
        return [self.compute_error(self.multiply_matrices(lhs, rhs), a)]

    def check_sort(self) -> list[Value]:
        """The pairs of key and index must rise strictly, and each key must be the input's at its index."""
        length = self.random.choice([2, 7, 48, 49, 300, 5000])
        shape = [self.choose_batch_size(length), length]
        element = self.random.choice(["f32", "f64", "bf16", "i32", "i8"])
        x = self.add_uniform(shape, element, radius=100)
        direction = self.random.choice(["LT", "GT"])
        body = self.region([((), element)] * 2 + [((), "i32")] * 2, lambda a, b, *_: [self.compare(direction, a, b)])
        results, attributes = [(shape, element), (shape, "i32")], "dimension = 1 : i64, is_stable = true"
        keys, indices = self.op("sort", [x, self.iota(shape, 1)], results, attributes, [body])

        def slice_neighbors(whole: Value) -> list[Value]:
            bounds = "start_indices = array<i64: 0, {}>, limit_indices = {}, strides = array<i64: 1, 1>"
            results = [([shape[0], length - 1], whole.element)]
            return [
                self.op("slice", [whole], results, bounds.format(i, array([shape[0], length - 1 + i]))) for i in (0, 1)
            ]

        pair = slice_neighbors(keys)
        is_stable_tie = self.same("and", self.compare("EQ", *pair), self.compare("LT", *slice_neighbors(indices)))
        is_ordered = self.same("or", self.compare(direction, *pair), is_stable_tie)
        numbers = "collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0]"
        attributes = f"dimension_numbers = #stablehlo.gather<{numbers}, start_index_map = [1], index_vector_dim = 2>"
        gathered = self.op("gather", [x, indices], [(shape, element)], f"{attributes}, slice_sizes = {array([1, 1])}")
        conditions = [self.convert(holds, "f32") for holds in (is_ordered, self.compare("EQ", gathered, keys))]
        return [self.compute_error(holds, self.splat(1, holds.shape, "f32")) for holds in conditions]

    def check_fft(self) -> list[Value]:
        """The inverse must give the signals back, and one frequency must be the sum that defines it."""
        length = self.random.choice([2, 5, 16, 60, 67, 256, 1000, 4096])
        shape = [self.choose_batch_size(length), length]
        element = self.random.choice(list(LAPACK_PREFIXES))
        kind, bin_count = ("FFT", length) if element in COMPLEXES else ("RFFT", length // 2 + 1)
        spectrum_type = f"complex<{get_real_type(element)}>"
        attributes = f"fft_type = #stablehlo<fft_type {{}}>, fft_length = {array([length])}"
        x = self.add_uniform(shape, element, radius=length**-0.5)
        spectrum = self.op("fft", [x], [([shape[0], bin_count], spectrum_type)], attributes.format(kind))
        restored = self.op("fft", [spectrum], [(shape, element)], attributes.format(f"I{kind}"))

        frequency = self.random.randrange(bin_count)
        angles = [-2 * math.pi * (frequency * index % length) / length for index in range(length)]
        roots = ", ".join(f"({math.cos(angle):.17e}, {math.sin(angle):.17e})" for angle in angles)
        operands = [self.convert(x, "complex<f64>"), self.constant(f"[{roots}]", [length], "complex<f64>")]
        expected = self.op("dot", operands, [(shape[:1], "complex<f64>")])
        bounds = f"start_indices = {array([0, frequency])}, limit_indices = {array([shape[0], frequency + 1])}"
        actual = self.op("slice", [spectrum], [([shape[0], 1], spectrum_type)], f"{bounds}, strides = {array([1, 1])}")
        actual = self.op("reshape", [actual], [(shape[:1], spectrum_type)])
        return [self.compute_error(restored, x), self.compute_error(actual, expected)]

    def write(self) -> str:
        kind = self.random.choice(["getrf", "potrf", "trsm", "geqrf", "syevd", "gesdd", "sort", "sort", "fft", "fft"])
        errors = self.check_sort() if kind == "sort" else self.check_fft() if kind == "fft" else self.check_lapack(kind)
        return self.format_function(kind, errors, ERROR_LIMIT)
