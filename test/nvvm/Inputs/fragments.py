"""Prints tests of mma.sync and ldmatrix whose operands are placed by CuTe's thread-value layouts.

A layout is a list of (extent, stride) modes: those of the lane, then those of the element. It maps to the column-major
index in an M x K, N x K or M x N matrix. The emulator states the same layouts as formulas from the PTX ISA.
"""

import random

D_16X8 = [(4, 32), (8, 1), (2, 16), (2, 8)]
A_16X16 = [*D_16X8, (2, 128)]
B_8X16 = [(4, 16), (8, 1), (2, 8), (2, 64)]
F64_8X4 = [(4, 8), (8, 1)]
# (PTX type, m, k): the layouts of A, B and D.
LAYOUTS = {
    ("f16", 16, 8): (D_16X8, B_8X16[:3], D_16X8),
    ("f16", 16, 16): (A_16X16, B_8X16, D_16X8),
    ("bf16", 16, 16): (A_16X16, B_8X16, D_16X8),
    ("tf32", 16, 8): ([(4, 16), (8, 1), (2, 8), (2, 64)], [(4, 8), (8, 1), (2, 32)], D_16X8),
    ("s8", 16, 32): ([(4, 64), (8, 1), (4, 16), (2, 8), (2, 256)], [(4, 32), (8, 1), (4, 8), (2, 128)], D_16X8),
    ("f64", 8, 4): (F64_8X4, F64_8X4, B_8X16[:3]),
}
# PTX type: the types of an element, a register and the accumulator.
TYPES = {
    "f16": ("f16", "vector<2xf16>", "f32"),
    "bf16": ("bf16", "i32", "f32"),
    "tf32": ("f32", "i32", "f32"),
    "s8": ("i8", "i32", "i32"),
    "f64": ("f64", "f64", "f64"),
}
RUNS = {"f16": 2, "bf16": 2, "i8": 4}


def distribute(layout, matrix):
    """The elements of each of the 32 lanes."""
    indices = [0]
    for extent, stride in layout:
        indices = [index + i * stride for i in range(extent) for index in indices]
    return [[matrix[index % len(matrix)][index // len(matrix)] for index in indices[lane::32]] for lane in range(32)]


def join_values(rows):
    return ",".join(str(value) for row in rows for value in row)


def draw_matrix(row_count, column_count):
    return [[random.randint(-9, 9) for _ in range(column_count)] for _ in range(row_count)]


def load_registers(name, count, element, register):
    run = RUNS.get(element, 1)
    vector = f"vector<{run}x{element}>"
    for i in range(count // run):
        print(f"    %{name}i{i} = arith.constant {i * run} : index")
        print(f"    %{name}v{i} = vector.load %{name}[%t, %{name}i{i}] : memref<32x{count}x{element}>, {vector}")
        print(f"    %{name}{i} = llvm.bitcast %{name}v{i} : {vector} to {register}")
    return ", ".join(f"%{name}{i}" for i in range(count // run))


def print_function(name, arguments, expected, print_body, workgroup=""):
    """`arguments` maps a name to an element type and rows. The last argument is also the result."""
    types = {key: f"memref<{len(rows)}x{len(rows[0])}x{element}>" for key, (element, rows) in arguments.items()}
    inputs = ", ".join(f'"{join_values(rows)}"' for _, rows in arguments.values())
    last = list(arguments)[-1]
    print(f"""func.func @{name}({", ".join(f"%{key}: {value}" for key, value in types.items())}) -> {types[last]}
    attributes {{hlo.inputs = [{inputs}], hlo.expect = ["{join_values(expected)}"]}} {{
  %one = arith.constant 1 : index
  %lanes = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%t, %ty, %tz) in (%sx = %lanes, %sy = %one, %sz = %one) {workgroup} {{""")
    print_body(types[last])
    print(f"    gpu.terminator\n  }}\n  return %{last} : {types[last]}\n}}")


def print_product(ptx_type, m, k):
    element, register, accumulator = TYPES[ptx_type]
    a, b, c = draw_matrix(m, k), draw_matrix(8, k), draw_matrix(m, 8)
    d = [[c[i][j] + sum(x * y for x, y in zip(a[i], b[j], strict=True)) for j in range(8)] for i in range(m)]
    layouts = LAYOUTS[ptx_type, m, k]
    a, b, c, d = map(distribute, (*layouts, layouts[2]), (a, b, c, d))

    def print_body(result_type):
        operands = [
            load_registers("a", len(a[0]), element, register),
            load_registers("b", len(b[0]), element, register),
            load_registers("c", len(c[0]), accumulator, accumulator),
        ]
        results = f"!llvm.struct<({', '.join([accumulator] * len(c[0]))})>"
        overflow = "intOverflowBehavior = #nvvm.mma_int_overflow<wrapped>," if ptx_type == "s8" else ""
        print(f"""    %d = nvvm.mma.sync A[{operands[0]}] B[{operands[1]}] C[{operands[2]}] {{{overflow}
      layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, shape = #nvvm.shape<m = {m}, n = 8, k = {k}>,
      multiplicandAPtxType = #nvvm.mma_type<{ptx_type}>, multiplicandBPtxType = #nvvm.mma_type<{ptx_type}>}}
      : ({register}, {register}, {accumulator}) -> {results}""")
        for i in range(len(c[0])):
            print(f"    %d{i} = llvm.extractvalue %d[{i}] : {results}")
            print(f"    memref.store %d{i}, %c[%t, %ci{i}] : {result_type}")

    print_function(f"mma_{ptx_type}_k{k}", {"a": (element, a), "b": (element, b), "c": (accumulator, c)}, d, print_body)


def print_matrix_load(order):
    """Four 8 x 8 matrices, loaded together, are the A operand of a 16 x 16 product."""
    a = draw_matrix(16, 16)
    rows = []
    for column, row in ((0, 0), (0, 8), (8, 0), (8, 8)):
        block = [a[row + i][column : column + 8] for i in range(8)]
        rows += block if order == "row" else zip(*block, strict=True)
    shared = "memref<32x8xi16, 3>"

    def print_body(result_type):
        print(f"""    %own = vector.load %x[%t, %ty] : {result_type}, vector<8xi16>
    vector.store %own, %tile[%t, %ty] : {shared}, vector<8xi16>
    gpu.barrier
    %base = memref.extract_aligned_pointer_as_index %tile : {shared} -> index
    %address = affine.apply affine_map<(base, t) -> (base + 16 * t)>(%base, %t)
    %integer = arith.index_cast %address : index to i64
    %pointer = llvm.inttoptr %integer : i64 to !llvm.ptr<3>
    %loaded = nvvm.ldmatrix %pointer {{num = 4 : i32, layout = #nvvm.mma_layout<{order}>,
      shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, eltType = #nvvm.ld_st_matrix_elt_type<b16>}}
      : (!llvm.ptr<3>) -> !llvm.struct<(i32, i32, i32, i32)>""")
        for i in range(4):
            print(f"""    %word{i} = llvm.extractvalue %loaded[{i}] : !llvm.struct<(i32, i32, i32, i32)>
    %pair{i} = llvm.bitcast %word{i} : i32 to vector<2xi16>
    %i{i} = arith.constant {2 * i} : index
    vector.store %pair{i}, %x[%t, %i{i}] : {result_type}, vector<2xi16>""")

    workgroup = f"workgroup(%tile : {shared})"
    print_function(f"ldmatrix_{order}", {"x": ("i16", rows)}, distribute(A_16X16, a), print_body, workgroup)


random.seed(0)
for key in LAYOUTS:
    print_product(*key)
print_matrix_load("row")
print_matrix_load("col")
