"""Prints the scatters, scans or factorizations that a GPU runs in its own way, for comparison with the CPU."""

import sys


def format_type(shape, element="f32"):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


def format_indices(name, shape, row_count):
    """From -1 to `row_count`, so that some are out of bounds. Half of them are 2."""
    kind = format_type(shape, "i32")
    return f"""
      %noise = stablehlo.multiply %{name}_source, %{name}_source : {format_type(shape)}
      %range = stablehlo.constant dense<{2.0 * row_count + 4}> : {format_type(shape)}
      %scaled = stablehlo.multiply %noise, %range : {format_type(shape)}
      %whole = stablehlo.convert %scaled : ({format_type(shape)}) -> {kind}
      %limit = stablehlo.constant dense<{row_count + 2}> : {kind}
      %one = stablehlo.constant dense<1> : {kind}
      %two = stablehlo.constant dense<2> : {kind}
      %lowered = stablehlo.subtract %whole, %one : {kind}
      %is_spread = stablehlo.compare LT, %whole, %limit : ({kind}, {kind}) -> {format_type(shape, "i1")}
      %{name} = stablehlo.select %is_spread, %lowered, %two : {format_type(shape, "i1")}, {kind}"""


def print_scatter(name, row_count, update_count, width, combine, element="f32", batch=()):
    operand, updates = (format_type([*batch, n, width], element) for n in (row_count, update_count))
    shape, scalar, rank = [*batch, update_count, 1], format_type([], element), len(batch)
    batching = "input_batching_dims = [0], scatter_indices_batching_dims = [0]," if batch else ""
    print(f"""
      func.func @{name}(%x: {operand}, %indices_source: {format_type(shape)}, %updates: {updates}) -> {operand} {{
        {format_indices("indices", shape, row_count)}
        %0 = "stablehlo.scatter"(%x, %indices, %updates) ({{
        ^bb0(%old: {scalar}, %new: {scalar}):
          %value = stablehlo.{combine} : {scalar}
          stablehlo.return %value : {scalar}
        }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [{rank + 1}],
          inserted_window_dims = [{rank}], {batching} scatter_dims_to_operand_dims = [{rank}],
          index_vector_dim = {rank + 1}>}} : ({operand}, {format_type(shape, "i32")}, {updates}) -> {operand}
        return %0 : {operand}
      }}""")


def print_scatters():
    print_scatter("sum_into_few_rows", 70, 900, 8, "add %old, %new")
    print_scatter("maximum_into_many_rows", 1000, 300, 3, "maximum %new, %old", "i32", batch=[2])
    print_scatter("last_update_wins", 50, 300, 1, "negate %new")
    print_scatter("in_order", 40, 260, 2, "subtract %new, %old", "i32")


def print_accumulations():
    for name, shape, dim in [("long_scan", [18432], 0), ("uneven_scan", [17001], 0), ("column_scan", [1100, 18], 0)]:
        kind = format_type(shape, "i32")
        window = ", ".join(str(n if d == dim else 1) for d, n in enumerate(shape))
        padding = [[n - 1 if d == dim else 0, 0] for d, n in enumerate(shape)]
        print(f"""
          func.func @{name}(%x: {kind}) -> {kind} {{
            %zero = stablehlo.constant dense<0> : tensor<i32>
            %0 = "stablehlo.reduce_window"(%x, %zero) ({{
            ^bb0(%a: tensor<i32>, %b: tensor<i32>):
              %sum = stablehlo.add %a, %b : tensor<i32>
              stablehlo.return %sum : tensor<i32>
            }}) {{window_dimensions = array<i64: {window}>, padding = dense<{padding}> : tensor<{len(shape)}x2xi64>}}
              : ({kind}, tensor<i32>) -> {kind}
            return %0 : {kind}
          }}""")
    print("""
      func.func @column_sums(%x: tensor<1030x20xi32>) -> tensor<20xi32> {
        %five = stablehlo.constant dense<5> : tensor<i32>
        %0 = stablehlo.reduce(%x init: %five) applies stablehlo.add across dimensions = [0]
          : (tensor<1030x20xi32>, tensor<i32>) -> tensor<20xi32>
        return %0 : tensor<20xi32>
      }""")


def format_call(result, target, operands, types, result_types, settings=""):
    def format_layouts(shapes):
        orders = {1: [0], 2: [1, 0], 3: [1, 2, 0]}
        return ", ".join(f"dense<{orders[len(shape)]}> : tensor<{len(shape)}xindex>" for shape, _ in shapes)

    signature = " -> ".join(f"({', '.join(format_type(*t) for t in side)})" for side in (types, result_types))
    return f"""
      %{result}:{len(result_types)} = stablehlo.custom_call @lapack_{target}_ffi({operands})
        {{mhlo.backend_config = {{{settings}}}, operand_layouts = [{format_layouts(types)}],
          result_layouts = [{format_layouts(result_types)}]}} : {signature}"""


def print_function(name, argument, body, results):
    types = ", ".join(format_type(*kind) for kind in results.values())
    print(f"func.func @{name}(%x: {format_type(*argument)}) -> ({types}) {{ {body}")
    print(f"return {', '.join(results)} : {types} }}")


def print_factorizations():
    info = ([3], "i32")
    for letter, element, (rows, columns), uplo in [("s", "f32", (9, 6), 76), ("z", "complex<f64>", (5, 7), 85)]:
        count = min(rows, columns)
        matrix, square, tall = (([3, *shape], element) for shape in [(rows, columns), (count, count), (rows, count)])
        pivots, scales = ([3, count], "i32"), ([3, count], element)
        body = format_call("lu", f"{letter}getrf", "%x", [matrix], [matrix, pivots, info])
        print_function(f"{letter}getrf", matrix, body, {"%lu#0": matrix, "%lu#1": pivots, "%lu#2": info})

        body = format_call("qr", f"{letter}geqrf", "%x", [matrix], [matrix, scales])
        body += f"""
          %v = stablehlo.slice %qr#0 [0:3, 0:{rows}, 0:{count}] : ({format_type(*matrix)}) -> {format_type(*tall)}"""
        body += format_call("q", "sorgqr" if letter == "s" else "zungqr", "%v, %qr#1", [tall, scales], [tall])
        print_function(f"{letter}geqrf", matrix, body, {"%qr#0": matrix, "%qr#1": scales, "%q#0": tall})

        diagonal = [[20.0 * (i == j) for j in range(count)] for i in range(count)]
        literal = str([diagonal] * 3) if letter == "s" else str([[[(x, 0.0) for x in row] for row in diagonal]] * 3)
        body = f"""
          %diagonal = stablehlo.constant dense<{literal}> : {format_type(*square)}
          %a = stablehlo.add %x, %diagonal : {format_type(*square)}"""
        body += format_call("l", f"{letter}potrf", "%a", [square], [square, info], f"uplo = {uplo} : ui8")
        body += format_call("bad", f"{letter}potrf", "%x", [square], [square, info], f"uplo = {uplo} : ui8")
        side = 76 if letter == "s" else 82
        settings = f"side = {side} : ui8, uplo = {uplo} : ui8, trans_x = 67 : ui8, diag = 78 : ui8"
        body += format_call("y", f"{letter}trsm", "%l#0, %x", [square, square], [square], settings)
        print_function(f"{letter}potrf", square, body, {"%l#0": square, "%l#1": info, "%bad#1": info, "%y#0": square})


for group in sys.argv[1:]:
    {"scatters": print_scatters, "accumulations": print_accumulations, "factorizations": print_factorizations}[group]()
