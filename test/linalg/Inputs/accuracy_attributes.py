"""Prints functions whose exact results differ from those without their `algorithm` or `result_accuracy`."""

import cmath
import math
import random
import struct

random.seed(0)


def round_to_f32(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def format_values(values):
    return '"' + ",".join(f"({x.real},{x.imag})" if isinstance(x, complex) else str(x) for x in values) + '"'


def print_function(name, arguments, result_type, expected, body):
    """`arguments` maps each declaration to its literal."""
    print(f"""func.func @{name}({", ".join(arguments)}) -> {result_type} attributes {{
        hlo.inputs = [{", ".join(arguments.values())}], hlo.expect = [{format_values(expected)}],
        hlo.atol = 0.0, hlo.rtol = 0.0}} {{
      {body}
      return %result : {result_type}
    }}""")


def print_dot(name, algorithm, lhs, rhs, expected, element="f32", result="f32", is_dynamic=False):
    precision, accumulation, count = algorithm
    operand = f"tensor<{'?' if is_dynamic else len(lhs)}x{element}>"
    prefix = f'"{len(lhs)}x{element}=' if is_dynamic else '"'
    arguments = {f"%{side}: {operand}": prefix + format_values(x)[1:] for side, x in (("lhs", lhs), ("rhs", rhs))}
    body = f"""%result = stablehlo.dot_general %lhs, %rhs, contracting_dims = [0] x [0], algorithm = <
        lhs_precision_type = {precision}, rhs_precision_type = {precision}, accumulation_type = {accumulation},
        lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = {count},
        allow_imprecise_accumulation = false> : ({operand}, {operand}) -> tensor<{result}>"""
    print_function(name, arguments, f"tensor<{result}>", [expected], body)


print_dot("tf32", ("tf32", "f32", 1), [1 + 2**-12, 1 + 2**-10], [1, 2], 3 + 2**-9)
print_dot("tf32_subnormal", ("tf32", "f32", 1), [2**-130], [4], 2**-128)
print_dot("tf32_of_integers", ("tf32", "f32", 1), [4097], [3], 12288, element="i32", result="i32")
print_dot("f8", ("f8E5M2", "f32", 1), [9.5, 1], [3, 1], 31)
print_dot("bf16_sum", ("bf16", "bf16", 1), [256, 1], [1, 1], 256)
print_dot("f16_sum", ("f16", "f16", 1), [2048, 1], [1, 1], 2048)
print_dot("f32_sum", ("f32", "f32", 1), [2**24, 1], [1, 1], 2**24, element="f64", result="f64")
print_dot("f64_sum", ("f64", "f64", 1), [2**24, 1, -(2**24)], [1, 1, 1], 1)
COMPLEX = "complex<f64>"
print_dot("complex", ("f32", "f32", 1), [1j + 2**-30 * 1j], [2 + 0j], 2j, element=COMPLEX, result=COMPLEX)
# x3 drops the product of the second terms, and x6 that of a second and a third.
print_dot("bf16_x3", ("bf16", "f32", 3), [1 + 2**-10], [1 + 2**-10], 1 + 2**-9)
print_dot("bf16_x3_dynamic", ("bf16", "f32", 3), [1 + 2**-10], [1 + 2**-10], 1 + 2**-9, is_dynamic=True)
print_dot("bf16_x6", ("bf16", "f32", 6), [1 + 2**-10], [1 + 2**-10], 1 + 2**-9 + 2**-20)
print_dot("bf16_x6_third_term", ("bf16", "f32", 6), [1 + 2**-9 + 2**-20], [2], 2 + 2**-8 + 2**-19)
print_dot("bf16_x9", ("bf16", "f32", 9), [1 + 2**-10], [1 + 2**-10], 1 + 2**-9 + 2**-20)
print_dot("tf32_x3", ("tf32", "f32", 3), [1 + 2**-11], [1 + 2**-11], 1 + 2**-10)
print_dot("x3_infinity", ("bf16", "f32", 3), [math.inf, 1], [2, 1], math.inf)
print_dot("x3_overflow", ("bf16", "f32", 3), [2**100 - 2**90], [2**100], math.inf)
print_dot("x3_largest", ("bf16", "f32", 3), [2**128 - 2**112], [0.5], 2**127 - 2**111)

MODES = {
    "highest": "mode = #stablehlo.result_accuracy_mode<HIGHEST>",
    "ulps": "ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>",
    "rtol": "rtol = 7.0e-8, mode = #stablehlo.result_accuracy_mode<TOLERANCE>",
    "atol": "atol = 7.0e-8, mode = #stablehlo.result_accuracy_mode<TOLERANCE>",
}


def print_math(op, mode, reference, inputs, is_constant=False):
    is_complex = isinstance(inputs[0], complex)
    tensor = f"tensor<{len(inputs)}x{'complex<f32>' if is_complex else 'f32'}>"
    body = f"%result = stablehlo.{op} %x {{result_accuracy = #stablehlo.result_accuracy<{MODES[mode]}>}} : {tensor}"
    arguments = {f"%x: {tensor}": format_values(inputs)}
    if is_constant:
        arguments, body = {}, f"%x = stablehlo.constant dense<{inputs}> : {tensor}\n{body}"
    name = f"{op}_{mode}{'_complex' * is_complex}{'_constant' * is_constant}"
    print_function(name, arguments, tensor, map(reference, inputs), body)


INPUTS = [round_to_f32(random.uniform(0.1, 4)) for _ in range(64)]
print_math("exponential", "highest", math.exp, INPUTS)
print_math("exponential", "ulps", math.exp, INPUTS)
print_math("log", "rtol", math.log, INPUTS)
print_math("tanh", "atol", math.tanh, INPUTS)
print_math("logistic", "ulps", lambda x: 1 / (1 + math.exp(-x)), INPUTS)
print_math("logistic", "ulps", lambda x: 1 / (1 + math.exp(-x)), INPUTS[:16], is_constant=True)
print_math("exponential", "highest", cmath.exp, [complex(x, y) for x, y in zip(INPUTS[:8], INPUTS[8:16], strict=True)])
