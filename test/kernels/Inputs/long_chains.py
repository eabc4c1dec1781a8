"""Prints long chains of ops that move elements, with the results that Python gets for them."""


def format_type(*shape):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}i32>"


def print_function(name, argument_type, argument, lines, result_type, expected):
    print(f"func.func @{name}(%x: {argument_type}) -> {result_type}")
    print(f'attributes {{hlo.inputs = ["{argument}"], hlo.expect = ["{expected}"]}} {{')
    print(*lines, f"return %result : {result_type}", "}", sep="\n")


def format_concatenate(result, operands, dim, operand_types, result_type):
    types = f"({', '.join(operand_types)}) -> {result_type}"
    return f"{result} = stablehlo.concatenate {', '.join(operands)}, dim = {dim} : {types}"


def format_scaled(result, operand, factor, tensor_type):
    return f"""{result}_factor = stablehlo.constant dense<{factor}> : {tensor_type}
      {result} = stablehlo.multiply {operand}, {result}_factor : {tensor_type}"""


def print_shuffles():
    size, flat = 210, format_type(210)
    lines, name, values = [], "%x", list(range(size))
    for i, rows in enumerate([6, 7, 10] * 10):
        matrix, transposed = format_type(rows, size // rows), format_type(size // rows, rows)
        lines.append(f"""%m{i} = stablehlo.reshape {name} : ({flat}) -> {matrix}
          %t{i} = stablehlo.transpose %m{i}, dims = [1, 0] : ({matrix}) -> {transposed}
          %f{i} = stablehlo.reshape %t{i} : ({transposed}) -> {flat}""")
        name = f"%f{i}"
        values = [x for column in range(size // rows) for x in values[column :: size // rows]]
    lines.append(format_scaled("%result", name, 2, flat))
    print_function("shuffles", flat, list(range(size)), lines, flat, [2 * x for x in values])


def print_stack():
    row = format_type(1, 2)
    lines = [format_scaled(f"%r{i}", "%x", i + 2, row) for i in range(40)]
    for i in range(4):
        rows = [f"%r{10 * i + j}" for j in range(10)]
        lines.append(format_concatenate(f"%c{i}", rows, 0, [row] * 10, format_type(10, 2)))
    parts = [f"%c{i}" for i in range(4)]
    lines.append(format_concatenate("%result", parts, 0, [format_type(10, 2)] * 4, format_type(40, 2)))
    print_function("stack", row, "1,-3", lines, format_type(40, 2), [[i + 2, -3 * (i + 2)] for i in range(40)])


def print_dynamic_stack():
    vector = format_type("?")
    lines = ["%r0 = stablehlo.negate %x : " + vector]
    lines += [f"%r{i} = stablehlo.add %r{i - 1}, %x : {vector}" for i in range(1, 33)]
    lines.append(format_concatenate("%result", [f"%r{i}" for i in range(33)], 0, [vector] * 33, vector))
    expected = ",".join(str((i - 1) * x) for i in range(33) for x in (1, 2, 5))
    print_function("dynamic_stack", vector, "3xi32=1,2,5", lines, vector, f"99xi32={expected}")


def print_sum_of_pads():
    count, part, whole = 48, format_type(2), format_type(49)
    lines = ["%zero = stablehlo.constant dense<0> : tensor<i32>"]
    for i in range(count):
        padding = f"low = [{i}], high = [{count - 1 - i}], interior = [0]"
        lines.append(format_scaled(f"%r{i}", "%x", i + 2, part))
        lines.append(f"%p{i} = stablehlo.pad %r{i}, %zero, {padding} : ({part}, tensor<i32>) -> {whole}")
    names = ["%p0", *(f"%s{i}" for i in range(1, count - 1)), "%result"]
    lines += [f"{names[i]} = stablehlo.add {names[i - 1]}, %p{i} : {whole}" for i in range(1, count)]
    expected = [(i + 2) * (i < count) + 100 * (i + 1) * (i > 0) for i in range(count + 1)]
    print_function("sum_of_pads", part, "1,100", lines, whole, expected)


def print_blocks():
    block, row = format_type(1, 1), format_type(1, 8)
    lines = [format_scaled(f"%b{i}", "%x", i + 2, block) for i in range(64)]
    lines += [format_concatenate(f"%r{i}", [f"%b{8 * i + j}" for j in range(8)], 1, [block] * 8, row) for i in range(8)]
    lines.append(format_concatenate("%result", [f"%r{i}" for i in range(8)], 0, [row] * 8, format_type(8, 8)))
    expected = [[3 * (8 * i + j + 2) for j in range(8)] for i in range(8)]
    print_function("blocks", block, "3", lines, format_type(8, 8), expected)


print_shuffles()
print_stack()
print_dynamic_stack()
print_sum_of_pads()
print_blocks()
