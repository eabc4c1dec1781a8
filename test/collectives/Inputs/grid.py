"""grid.py REPLICAS PARTITIONS DIRECTORY

Writes program.mlir, with each collective in each mode, and for each rank its input, xRANK.npz, and
the results that the StableHLO specification gives, yRANK.npz. A matrix is a list of rows.
"""

import struct
import sys
import zipfile
from functools import reduce
from pathlib import Path

R, P, directory = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
N = R * P
ROWS, COLUMNS, LONG = 2, 12, 4099
X = [[[100 * rank + COLUMNS * i + j for j in range(COLUMNS)] for i in range(ROWS)] for rank in range(N)]
ZEROS = [[0] * COLUMNS] * ROWS
CHANNEL = "channel_handle = #stablehlo.channel_handle<handle = 7, type = 1>"
# Neither commutative nor associative, so the order shows: 3 * a - b.
BODY = """({ ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %three = stablehlo.constant dense<3> : tensor<i32>
    %scaled = stablehlo.multiply %a, %three : tensor<i32>
    %total = stablehlo.subtract %scaled, %b : tensor<i32>
    stablehlo.return %total : tensor<i32> })"""
lines, results = [], []


def type_of(matrix, element="i32"):
    return f"tensor<{len(matrix)}x{len(matrix[0])}x{element}>"


def table(rows):
    width = max(map(len, rows))
    return f"dense<{[row + [-1] * (width - len(row)) for row in rows]}> : tensor<{len(rows)}x{width}xi64>"


def fold(matrices):
    return [
        [reduce(lambda a, b: 3 * a - b, items) for items in zip(*rows, strict=True)]
        for rows in zip(*matrices, strict=True)
    ]


def part(matrix, index, count):
    size = len(matrix[0]) // count
    return [row[index * size : (index + 1) * size] for row in matrix]


def add(text, expected):
    lines.append(f"%r{len(results)} = {text}")
    results.append(expected)


def collective(name, attributes, groups, compute, body="", operand="%x", inputs=X):
    expected = [ZEROS] * N
    for group in groups:
        for index, rank in enumerate(group):
            expected[rank] = compute([inputs[member] for member in group], index)
    types = f"({type_of(inputs[0])}) -> {type_of(expected[0])}"
    add(f'"stablehlo.{name}"({operand}) {body} {{{attributes}}} : {types}', expected)


def cross_replica(ids):
    return [[r * P + p for r in row] for row in ids for p in range(P)]


def cross_partition(ids):
    return [[r * P + p for p in row] for row in ids for r in range(R)]


def cross_both(ids):
    return [[r * P + p for p in range(P) for r in row] for row in ids]


def groupings(count):
    return [[list(range(1, count)) + [0]]] + ([[[3, 0], [1, 2]]] if count == 4 else [])


lines.append(f"%iota = stablehlo.iota dim = 1 : tensor<1x{LONG}xi32>")
lines.append(f"%corner = stablehlo.slice %x [0:1, 0:1] : ({type_of(ZEROS)}) -> tensor<1x1xi32>")
lines.append(f"%base = stablehlo.broadcast_in_dim %corner, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<1x{LONG}xi32>")
lines.append(f"%long = stablehlo.add %base, %iota : tensor<1x{LONG}xi32>")
long = [[[x[0][0] + j for j in range(LONG)]] for x in X]

GLOBAL = f", {CHANNEL}, use_global_device_ids"
for count, mode, flags in (R, cross_replica, ""), (R, cross_both, f", {CHANNEL}"), (N, list, GLOBAL):
    for ids in groupings(count):
        given, groups = f"replica_groups = {table(ids)}{flags}", mode(ids)
        collective("all_reduce", given, groups, lambda xs, _: fold(xs), BODY)
        collective("all_reduce", given, groups, lambda xs, _: fold(xs), BODY, "%long", long)
        columns = f"{given}, all_gather_dim = 1"
        collective("all_gather", columns, groups, lambda xs, _: [sum(rows, []) for rows in zip(*xs, strict=True)])
        scattered = f"{given}, scatter_dimension = 1"
        collective("reduce_scatter", scattered, groups, lambda xs, i: part(fold(xs), i, len(xs)), BODY)

everyone = "replica_groups = dense<> : tensor<0x0xi64>, all_gather_dim = 0"
collective("all_gather", everyone, cross_replica([range(R)]), lambda xs, _: sum(xs, []))
ragged = [[N - 1], list(range(N - 1))]
collective("all_reduce", f"replica_groups = {table(ragged)}{GLOBAL}", ragged, lambda xs, _: fold(xs), BODY)

for count, mode, flags in (R, cross_replica, ""), (P, cross_partition, f", {CHANNEL}"):
    for ids in groupings(count):
        given = f"replica_groups = {table(ids)}{flags}"
        parts = f"{given}, split_dimension = 1, concat_dimension = 0, split_count = {len(ids[0])}"
        collective("all_to_all", parts, mode(ids), lambda xs, i: sum((part(x, i, len(xs)) for x in xs), []))
        collective("collective_broadcast", given, mode(ids), lambda xs, _: xs[0])
    some = [[count - 1, 0][:count]]
    collective("collective_broadcast", f"replica_groups = {table(some)}{flags}", mode(some), lambda xs, _: xs[0])

    ring = [[i, (i + 1) % count] for i in range(count)]
    for pairs in ring, ring[:1]:
        sources = {target: source for source, target in mode(pairs)}
        expected = [X[sources[rank]] if rank in sources else ZEROS for rank in range(N)]
        given, matrix, n = f"source_target_pairs = {table(pairs)}", type_of(ZEROS), len(results)
        add(f'"stablehlo.collective_permute"(%x) {{{given}{flags}}} : ({matrix}) -> {matrix}', expected)
        if mode is (cross_partition if P > 1 else cross_replica):
            token = "!stablehlo.token"
            lines.append(f"%t{n} = stablehlo.after_all : {token}")
            lines.append(f'%u{n} = "stablehlo.send"(%x, %t{n}) {{{given}, {CHANNEL}}} : ({matrix}, {token}) -> {token}')
            lines.append(f'%v{n}:2 = "stablehlo.recv"(%u{n}) {{{given}, {CHANNEL}}} : ({token}) -> ({matrix}, {token})')
            add(f"stablehlo.convert %v{n}#0 : {matrix}", expected)

for name, ids in ("replica_id", [rank // P for rank in range(N)]), ("partition_id", [rank % P for rank in range(N)]):
    lines.append(f"%{name} = stablehlo.{name} : tensor<ui32>")
    lines.append(f"%{name}.i32 = stablehlo.convert %{name} : (tensor<ui32>) -> tensor<i32>")
    add(f"stablehlo.reshape %{name}.i32 : (tensor<i32>) -> tensor<1x1xi32>", [[[i]] for i in ids])


def save(path, matrices):
    with zipfile.ZipFile(path, "w") as archive:
        for index, matrix in enumerate(matrices):
            header = str({"descr": "<i4", "fortran_order": False, "shape": (len(matrix), len(matrix[0]))})
            values = sum(matrix, [])
            data = struct.pack(f"<H118s{len(values)}i", 118, f"{header:117}\n".encode(), *values)
            archive.writestr(f"arr_{index}.npy", b"\x93NUMPY\1\0" + data)


directory.mkdir(exist_ok=True)
types = ", ".join(type_of(expected[0]) for expected in results)
lines.append(f"return {', '.join(f'%r{i}' for i in range(len(results)))} : {types}")
(directory / "program.mlir").write_text(
    f"module attributes {{mhlo.num_replicas = {R} : i32, mhlo.num_partitions = {P} : i32}} {{\n"
    f"func.func @main(%x: {type_of(ZEROS)}) -> ({types}) {{\n  " + "\n  ".join(lines) + "\n}\n}\n"
)
for rank in range(N):
    save(directory / f"x{rank}.npz", [X[rank]])
    save(directory / f"y{rank}.npz", [expected[rank] for expected in results])
