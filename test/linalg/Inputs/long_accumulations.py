"""Writes long reductions, scans and contractions, with the results that Python computes in f64.

The argument is the length. The values round in the same direction at most steps, so one running total drifts.
"""

import itertools
import math
import random
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

LENGTH = int(sys.argv[1])
COMPLEX = "complex<f32>"
random.seed(0)


def round_to_f32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def draw_values(count, element="f32"):
    if element == COMPLEX:
        return list(map(complex, draw_values(count), draw_values(count)))
    choices = [0.25, 0.5] if element in ("bf16", "f16") else [round_to_f32(0.1), round_to_f32(0.6)]
    return random.choices(choices, k=count)


def format_type(shape, element, is_dynamic=False):
    return "tensor<" + "".join("?x" if is_dynamic else f"{extent}x" for extent in shape) + element + ">"


def format_literal(shape, element, values):
    items = (f"({v.real:.9g},{v.imag:.9g})" if element == COMPLEX else f"{v:.9g}" for v in values)
    return '"' + format_type(shape, element)[7:-1] + "=" + ",".join(items) + '"'


def write_function(name, inputs, results, code, rtol, is_dynamic):
    """`inputs` and `results` are lists of (shape, element type, values). `code` defines %y, or %y#0 and so on."""
    input_types = [format_type(shape, element, is_dynamic) for shape, element, _ in inputs]
    result_types = ", ".join(format_type(shape, element, is_dynamic) for shape, element, _ in results)
    arguments = ", ".join(f"%x{i}: {each}" for i, each in enumerate(input_types))
    print(f"func.func @{name}{'_dynamic' * is_dynamic}({arguments}) -> ({result_types}) attributes {{")
    for key, arrays in ("inputs", inputs), ("expect", results):
        print(f"hlo.{key} = [{', '.join(format_literal(*array) for array in arrays)}],")
    print(f"hlo.rtol = {rtol:e}}} {{")
    print(code.replace("INPUTS", ", ".join(input_types)).replace("RESULTS", result_types))
    print(f"return {', '.join(f'%y#{i}' for i in range(len(results)))} : {result_types}\n}}")


@dataclass
class Body:
    """`code` computes %r0, ... from %a0, ... and %b0, ...; `combine` does the same on tuples."""

    code: str
    combine: Callable
    inits: tuple

    def format_block(self, element):
        scalar, count = f"tensor<{element}>", len(self.inits)
        arguments = ", ".join(f"%{side}{i}: {scalar}" for side in "ab" for i in range(count))
        results = f"{', '.join(f'%r{i}' for i in range(count))} : {', '.join([scalar] * count)}"
        return arguments, self.code.replace("$T", scalar), results

    def format_region(self, element):
        return "({{ ^bb0({}): {}\nstablehlo.return {} }})".format(*self.format_block(element))

    def format_inits(self, element):
        infinities = {"f32": "0xFF800000", "bf16": "0xFF80", "f16": "0xFC00"}
        lines = []
        for i, init in enumerate(self.inits):
            text = infinities[element] if init == -math.inf else f"({init}, 0.0)" if element == COMPLEX else init
            lines.append(f"%i{i} = stablehlo.constant dense<{text}> : tensor<{element}>\n")
        return "".join(lines)


def add_logarithms(a, b):
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


def create_sum(init):
    return Body("%r0 = stablehlo.add %a0, %b0 : $T", lambda a, b: (a[0] + b[0],), (init,))


SUM, OFFSET_SUM = create_sum(0.0), create_sum(100.0)
PRODUCT = Body("%r0 = stablehlo.multiply %a0, %b0 : $T", lambda a, b: (a[0] * b[0],), (1.0,))
PAIR_SUM = Body(
    "%r0 = stablehlo.add %a0, %b0 : $T\n%r1 = stablehlo.add %a1, %b1 : $T",
    lambda a, b: (a[0] + b[0], a[1] + b[1]),
    (100.0, 7.0),
)
LOG_SUM = Body(
    """%m = stablehlo.maximum %a0, %b0 : $T
    %l = stablehlo.minimum %a0, %b0 : $T
    %d = stablehlo.subtract %l, %m : $T
    %e = stablehlo.exponential %d : $T
    %p = stablehlo.log_plus_one %e : $T
    %r0 = stablehlo.add %m, %p : $T""",
    lambda a, b: (add_logarithms(a[0], b[0]),),
    (-math.inf,),
)
# These two are associative, but not commutative.
AFFINE_MAPS = Body(
    """%r0 = stablehlo.multiply %a0, %b0 : $T
    %p = stablehlo.multiply %a1, %b0 : $T
    %r1 = stablehlo.add %p, %b1 : $T""",
    lambda a, b: (a[0] * b[0], a[1] * b[0] + b[1]),
    (2.0, 3.0),
)
LAST_POSITIVE = Body(
    """%z = stablehlo.constant dense<0.0> : $T
    %p = stablehlo.compare GT, %b0, %z : ($T, $T) -> tensor<i1>
    %r0 = stablehlo.select %p, %b0, %a0 : tensor<i1>, $T""",
    lambda a, b: b if b[0] > 0 else a,
    (-math.inf,),
)


def get_tolerance(element):
    return {"bf16": 2**-7, "f16": 2**-10}.get(element, 1.5e-6)


def split_lines(shape, axis, items):
    """The lines along `axis` of a matrix, or one line of all `items` where `axis` is None."""
    if axis is None:
        return [items]
    width = shape[1]
    return (
        [items[i::width] for i in range(width)]
        if axis == 0
        else [items[i:][:width] for i in range(0, len(items), width)]
    )


def write_reduce(name, body, element, shape, axis, draw=draw_values):
    count = len(body.inits)
    arrays = [draw(math.prod(shape), element) for _ in range(count)]
    totals = [
        reduce(body.combine, line, body.inits) for line in split_lines(shape, axis, list(zip(*arrays, strict=True)))
    ]
    operands = ", ".join(f"%{kind}{i}" for kind in "xi" for i in range(count))
    dimensions = str(list(range(len(shape))))[1:-1] if axis is None else axis
    code = f"""{body.format_inits(element)} %y:{count} = "stablehlo.reduce"({operands})
        <{{dimensions = array<i64: {dimensions}>}}> {body.format_region(element)}
        : (INPUTS{f", tensor<{element}>" * count}) -> (RESULTS)"""
    results = [([] if axis is None else [len(totals)], element, values) for values in zip(*totals, strict=True)]
    for is_dynamic in False, True:
        write_function(name, [(shape, element, x) for x in arrays], results, code, get_tolerance(element), is_dynamic)


def write_window(name, body, element, size):
    values = draw_values(2 * size, element)
    totals = [reduce(body.combine, zip(values[i : i + size]), body.inits)[0] for i in (0, size // 2, size // 2 * 2)]
    code = f"""{body.format_inits(element)} %y = "stablehlo.reduce_window"(%x0, %i0)
        <{{window_dimensions = array<i64: {size}>, window_strides = array<i64: {size // 2}>}}>
        {body.format_region(element)} : (INPUTS, tensor<{element}>) -> RESULTS"""
    inputs, results = [([2 * size], element, values)], [([3], element, totals)]
    write_function(name, inputs, results, code, get_tolerance(element), False)


def write_scan(name, body, element, shape, axis, is_reversed=False, is_dynamic=False, draw=draw_values):
    values, lines = draw(math.prod(shape), element), []
    for line in split_lines(shape, axis, list(zip(values))):
        if is_reversed:
            lines.append(list(itertools.accumulate(line[::-1], lambda a, b: body.combine(b, a)))[::-1])
        else:
            lines.append(list(itertools.accumulate(line, body.combine)))
    totals = [
        body.combine(body.inits, total)[0] for row in (lines if axis else zip(*lines, strict=True)) for total in row
    ]
    sizes, padding = [1, 1], [[0, 0], [0, 0]]
    sizes[axis], padding[axis][is_reversed] = shape[axis], shape[axis] - 1
    code = body.format_inits(element)
    if is_dynamic:
        scalar, pair = f"tensor<{element}>", "tensor<2xi32>"
        print(
            "func.func private @{}_body({}) -> {} {{ {}\nreturn {} }}".format(
                name, body.format_block(element)[0], scalar, *body.format_block(element)[1:]
            )
        )
        one = "tensor<1xi32>"
        code += f"""%zero = stablehlo.constant dense<0> : {one}
            %one = stablehlo.constant dense<1> : {one}
            %ones = stablehlo.constant dense<1> : {pair}
            %extent = stablehlo.get_dimension_size %x0, dim = {axis} : (INPUTS) -> tensor<i32>
            %length = stablehlo.reshape %extent : (tensor<i32>) -> {one}
            %edge = stablehlo.subtract %length, %one : {one}
            %sizes = stablehlo.concatenate {", ".join("%one" if size == 1 else "%length" for size in sizes)}, dim = 0
                : ({one}, {one}) -> {pair}
            %edges = stablehlo.concatenate {", ".join("%edge" if edge else "%zero" for edge in sum(padding, []))},
                dim = 0 : ({one}, {one}, {one}, {one}) -> tensor<4xi32>
            %padding = stablehlo.reshape %edges : (tensor<4xi32>) -> tensor<2x2xi32>
            %y = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x0, %i0, %sizes, %ones, %ones, %ones, %padding)
                {{called_computations = [@{name}_body]}}
                : (INPUTS, {scalar}, {pair}, {pair}, {pair}, {pair}, tensor<2x2xi32>) -> RESULTS"""
    else:
        code += f"""%y = "stablehlo.reduce_window"(%x0, %i0) <{{window_dimensions = array<i64: {sizes[0]}, {sizes[1]}>,
            padding = dense<{padding}> : tensor<2x2xi64>}}> {body.format_region(element)}
            : (INPUTS, tensor<{element}>) -> RESULTS"""
    inputs, results = [(shape, element, values)], [(shape, element, totals)]
    write_function(name, inputs, results, code, get_tolerance(element), is_dynamic)


# A dot takes blocks of 256 products, as XLA's does.
DOT_TOLERANCE = 5e-6
DOT = "%y = stablehlo.dot_general %x0, %x1, contracting_dims = [1] x [0] : (INPUTS) -> RESULTS"


def write_dot(name, element, size):
    """Rows of the left operand are multiples of one row, which keeps the reference quick."""
    row = draw_values(LENGTH, element)
    lhs, rhs = [value * 2**i for i in range(size) for value in row], [1.0] * (LENGTH * size)
    if element == COMPLEX:
        rhs = [2 + 1j] * len(rhs)
    total = sum(row) * rhs[0]
    inputs = [([size, LENGTH], element, lhs), ([LENGTH, size], element, rhs[:1])]
    results = [([size, size], element, [total * 2**i for i in range(size) for _ in range(size)])]
    for is_dynamic in False, True:
        write_function(name, inputs, results, DOT, DOT_TOLERANCE, is_dynamic)


def write_ragged_dot():
    """Two groups along the contracted axis."""
    values, sizes = draw_values(20000), [19000, 1000]
    code = """%y = "mhlo.ragged_dot"(%x0, %x1, %x2) <{ragged_dot_dimension_numbers = #mhlo.ragged_dot<
        dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>,
        lhs_ragged_dimensions = [1], rhs_group_dimensions = []>}> : (INPUTS) -> RESULTS"""
    inputs = [([1, len(values)], "f32", values), ([len(values), 1], "f32", [1.0]), ([2], "i32", sizes)]
    totals = [sum(values[: sizes[0]]), sum(values[sizes[0] :])]
    write_function("ragged_dot", inputs, [([2, 1, 1], "f32", totals)], code, DOT_TOLERANCE, False)


def write_kernel_gradient():
    """A convolution whose kernel is as large as its input."""
    shape = [2, LENGTH // 35, 5, 7]
    values = draw_values(math.prod(shape))
    totals = [sum(line) for line in split_lines([2, len(values) // 2], 1, values) for _ in range(3)]
    code = """%y = stablehlo.convolution(%x0, %x1) dim_numbers = [b, f, 0, 1]x[i, 0, 1, o]->[b, f, 0, 1], window = {}
        {feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (INPUTS) -> RESULTS"""
    inputs = [(shape, "f32", values), ([*shape[1:], 3], "f32", [1.0])]
    for is_dynamic in False, True:
        write_function("kernel_gradient", inputs, [([2, 3, 1, 1], "f32", totals)], code, DOT_TOLERANCE, is_dynamic)


def draw_signs(count, _):
    return random.choices([-1.0, 1.0], k=count)


def draw_rare_positives(count, _):
    return [float(i + 1) if i % 97 == 5 else -math.inf for i in range(count)]


def draw_factors(count, _):
    """Their product is near 1, and so is each partial product."""
    return list(itertools.islice(itertools.cycle([1 + 2**-7] * 3 + [1 - 3 * 2**-7]), count))


COLUMNS, ROWS = [LENGTH, 2], [2, LENGTH]
write_reduce("sum_columns", OFFSET_SUM, "f32", COLUMNS, 0)
write_reduce("sum_rows", OFFSET_SUM, "f32", ROWS, 1)
write_reduce("sum_short_rows", OFFSET_SUM, "f32", COLUMNS, None)
write_reduce("sum_long_rows", OFFSET_SUM, "f32", ROWS, None)
write_reduce("complex_sum", OFFSET_SUM, COMPLEX, COLUMNS, 0)
write_reduce("pair_sum", PAIR_SUM, "f32", [LENGTH // 35, 5, 7], None)
write_reduce("empty_pair_sum", PAIR_SUM, "f32", [0, 100], None)
write_reduce("narrow_log_sum", LOG_SUM, "bf16", ROWS, 1)
write_reduce("narrow_product", PRODUCT, "bf16", [1, 1001], 1, draw_factors)
write_reduce("affine_maps", AFFINE_MAPS, "f32", ROWS, 1, draw_signs)
write_reduce("affine_maps_of_matrix", AFFINE_MAPS, "f32", [71, 67], None, draw_signs)
write_window("window_sum", SUM, "f32", LENGTH)
write_window("window_log_sum", LOG_SUM, "f16", 4001)
write_dot("vector_dot", "f32", 1)
write_dot("complex_vector_dot", COMPLEX, 1)
write_kernel_gradient()
write_ragged_dot()
if "tiles" in sys.argv:
    write_dot("matrix_product", "f32", 9)
    write_dot("complex_matrix_product", COMPLEX, 9)
if "scans" in sys.argv:
    write_scan("scan_columns", SUM, "f32", COLUMNS, 0)
    write_scan("scan_rows", SUM, "f32", ROWS, 1)
    write_scan("reversed_scan", SUM, "f32", ROWS, 1, is_reversed=True)
    write_scan("scan_rows", SUM, "f32", ROWS, 1, is_dynamic=True)
    write_scan("complex_scan", SUM, COMPLEX, [LENGTH, 1], 0)
    write_scan("log_scan", LOG_SUM, "bf16", [LENGTH, 1], 0)
    write_scan("reversed_log_scan", LOG_SUM, "f32", [1, LENGTH], 1, is_reversed=True, is_dynamic=True)
    write_scan("narrow_product_scan", PRODUCT, "bf16", [1, 1001], 1, draw=draw_factors)
    for is_reversed in False, True:
        write_scan(
            f"ordered_scan_{is_reversed:d}", LAST_POSITIVE, "f32", [2, 2200], 1, is_reversed, draw=draw_rare_positives
        )
