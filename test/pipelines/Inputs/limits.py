"""Runs programs at and past the limits, with little memory and time. Each ends in a value or in an error."""

import re
import resource
import subprocess
import sys

F, I = "tensor<f32>", "tensor<i64>"  # noqa: E741


def main(body, arguments="", result=F):
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}\n"


def total(value, shape):
    dims = list(range(len(shape.split("x"))))
    return f"""%zero = stablehlo.constant dense<0.0> : {F}
      %r = stablehlo.reduce({value} init: %zero) applies stablehlo.add across dimensions = {dims}
          : (tensor<{shape}xf32>, {F}) -> {F}"""


def of_rank(rank):
    shape = "x".join(["2"] * 10 + ["1"] * (rank - 10))
    flipped, order = shape[::-1], list(range(rank))[::-1]
    return main(f"""%x = stablehlo.iota dim = 3 : tensor<{shape}xf32>
      %y = stablehlo.transpose %x, dims = {order} : (tensor<{shape}xf32>) -> tensor<{flipped}xf32>
      %z = stablehlo.reverse %y, dims = {order} : tensor<{flipped}xf32>
      {total("%z", flipped)}""")


def nested(depth):
    body = f"%r{depth} = stablehlo.negate %x : {F}"
    for i in reversed(range(depth)):
        body = f"""%r{i or ""} = "stablehlo.if"(%p) ({{ {body} stablehlo.return %r{i + 1} : {F} }},
          {{ stablehlo.return %x : {F} }}) : (tensor<i1>) -> {F}"""
    return main(body, f"%p: tensor<i1>, %x: {F}")


def calls(depth, each):
    """Each function calls the one before `each` times."""
    text = f"func.func private @f0(%x0: {F}) -> {F} {{ %r = stablehlo.negate %x0 : {F} return %r : {F} }}\n"
    for i in range(1, depth + 1):
        body = "\n".join(f"%x{k + 1} = call @f{i - 1}(%x{k}) : ({F}) -> {F}" for k in range(each))
        text += f"func.func private @f{i}(%x0: {F}) -> {F} {{ {body} return %x{each} : {F} }}\n"
    return text + main(f"%r = call @f{depth}(%x) : ({F}) -> {F}", f"%x: {F}")


def constant(shape):
    t = f"tensor<{shape}xf32>"
    return main(f"%c = stablehlo.constant dense<1.0> : {t} %r = stablehlo.add %c, %c : {t}", result=t)


def iota(shape):
    t = f"tensor<{shape}xf32>"
    return main(f"%r = stablehlo.iota dim = 0 : {t}", result=t)


DYNAMIC = "tensor<?x?xf32>"
SIZED = main(f"%r = stablehlo.dynamic_iota %n, dim = 0 : (tensor<2xi64>) -> {DYNAMIC}", "%n: tensor<2xi64>", DYNAMIC)
PADDED = main(
    f"""%zero = stablehlo.constant dense<0.0> : {F}
    %r = stablehlo.dynamic_pad %x, %zero, %low, %high, %inner
        : (tensor<3xf32>, {F}, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>""",
    "%x: tensor<3xf32>, %low: tensor<1xi64>, %high: tensor<1xi64>, %inner: tensor<1xi64>",
    "tensor<?xf32>",
)
COUNTDOWN = main(
    f"""%one = stablehlo.constant dense<1> : {I}
    %done = stablehlo.compare LT, %n, %one : ({I}, {I}) -> tensor<i1>
    %r = "stablehlo.if"(%done) ({{ stablehlo.return %n : {I} }}, {{
      %less = stablehlo.subtract %n, %one : {I}
      %rest = func.call @main(%less) : ({I}) -> {I}
      %sum = stablehlo.add %rest, %one : {I}
      stablehlo.return %sum : {I}
    }}) : (tensor<i1>) -> {I}""",
    f"%n: {I}",
    I,
)
RESHAPED = main(
    f"%r = stablehlo.dynamic_reshape %x, %n : (tensor<?xf32>, tensor<2xi64>) -> {DYNAMIC}",
    "%x: tensor<?xf32>, %n: tensor<2xi64>",
    DYNAMIC,
)
TUPLE = "tuple<" * 600 + F + ">" * 600


def pad(low, high, inner):
    return ["3xf32=1", f"1xi64={low}", f"1xi64={high}", f"1xi64={inner}"]


# The program, its inputs, and what hlo-run must say.
CASES = {
    "rank 64": (of_rank(64), [], "f32=512"),
    "rank 65": (of_rank(65), [], "error: a value has the rank 65; the most is 64"),
    "120 regions": (nested(120), ["i1=1", "f32=2"], "f32=-2"),
    "129 regions": (nested(129), ["i1=1", "f32=2"], "error: regions are nested more than 128 deep"),
    "600 brackets": (main("%r = stablehlo.tuple", result=TUPLE), [], "error: .* nests brackets 60. deep"),
    "5,000 calls deep": (calls(5000, 1), ["f32=2"], "f32=-2"),
    "a million calls": (calls(20, 2), ["f32=2"], "f32=2"),
    "1,000 recursions": (COUNTDOWN, ["i64=1000"], "i64=1000"),
    "endless recursion": (COUNTDOWN, [f"i64={2**60}"], "error: calls nest too deep"),
    "too many elements": (iota(f"{2**32}x{2**32}"), [], "error: .* has too many elements"),
    "too many, but empty": (iota(f"0x{2**40}x{2**40}"), [], "error: .* has too many elements"),
    "a large result": (iota(2**40), [], "error: out of memory"),
    "a large constant": (constant(2**40), [], "error: out of memory"),
    "large at run time": (SIZED, [f"2xi64={2**20},{2**20}"], "error: out of memory"),
    "bytes that wrap": (SIZED, [f"2xi64={2**31},{2**31}"], "error: .*too many elements"),
    "elements that wrap": (SIZED, [f"2xi64={2**32},{2**32}"], "error: .*too many elements"),
    "elements that wrap to few": (SIZED, [f"2xi64={2**62 + 1},4"], "error: .*too many elements"),
    "a reshape that wraps": (RESHAPED, ["4xf32=1", f"2xi64={2**62 + 1},4"], "error: .*too many elements"),
    "negative sizes": (SIZED, ["2xi64=-2,-2"], "error: .*negative"),
    "padding that wraps": (PADDED, pad(2**63 - 1, 2**63 - 1, 0), "error: .*too many elements"),
    "holes that wrap": (PADDED, pad(0, 0, 2**63 - 1), "error: .*too many elements"),
    "negative holes": (PADDED, pad(0, 9, -1), "error: .*padding is negative"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


failures = 0
for name, (program, inputs, expected) in CASES.items():
    command = ["hlo-run", "-", "--threads=2", *(f"--input={x}" for x in inputs), *sys.argv[1:]]
    done = subprocess.run(command, input=program, capture_output=True, text=True, preexec_fn=cap, timeout=100)
    if done.returncode != expected.startswith("error") or not re.search(expected, done.stdout + done.stderr):
        failures += 1
        print(f"{name}: status {done.returncode}, and not '{expected}' but\n{(done.stdout + done.stderr)[:300]}")
sys.exit(failures)
