"""Prints tests of wgmma whose operands are placed by CuTe's layouts.

A layout is a list of (extent, stride) modes, and maps a column-major index. Those in shared memory are CuTe's canonical
ones for a descriptor, in elements; those of registers have the thread's modes first.
"""

import math
import random

M, N, K = 64, 128, 16
CHUNK = 8
A_REGISTERS = [(4, 128), (8, 1), (4, 16), (2, 64), (2, 8), (2, 512)]
ACCUMULATORS = [*A_REGISTERS[:-1], (N // 8, 512)]
IMAGE_SIZE = 16384
SHARED = f"memref<{IMAGE_SIZE}xf16, 3>"
# A descriptor's layout type, by the chunks in a swizzled line.
LAYOUT_TYPES = {8: 1, 4: 2, 2: 3}


def evaluate(layout):
    offsets = [0]
    for extent, stride in layout:
        offsets = [offset + i * stride for i in range(extent) for offset in offsets]
    return offsets


def flatten(matrix):
    return [row[column] for column in range(len(matrix[0])) for row in matrix]


def distribute(layout, matrix):
    elements, offsets = flatten(matrix), evaluate(layout)
    return [elements[offset] for thread in range(128) for offset in offsets[thread::128]]


def write_operand(image, matrix, start, chunk_count, major):
    """Returns the descriptor, less the address of `image`. The strides leave gaps, so that none can be guessed."""
    line = chunk_count * CHUNK
    if major == "k":
        leading, stride = CHUNK, 8 * line + (512 if len(matrix) == M else 0)
        layout = [(8, line), (len(matrix) // 8, stride), (CHUNK, 1), (2, CHUNK)]
    else:
        leading, stride = 24 * line, 16 * line
        layout = [(CHUNK, 1), (chunk_count, CHUNK), (len(matrix) // line, leading), (8, line), (2, stride)]
    for offset, value in zip(evaluate(layout), flatten(matrix), strict=True):
        # Swizzle<B, 4, 3>, on byte addresses.
        address = 2 * (start + offset)
        image[(address ^ (address & (chunk_count - 1) << 7) >> 3) // 2] = value
    descriptor = start // CHUNK | leading // CHUNK << 16 | stride // CHUNK << 32 | LAYOUT_TYPES[chunk_count] << 62
    return descriptor - (descriptor >> 63 << 64)


def print_test(chunk_count, lhs_major, rhs_major):
    a, b = ([[random.randint(-9, 9) for _ in range(K)] for _ in range(count)] for count in (M, N))
    d = [[sum(map(math.prod, zip(row, column, strict=True))) for column in b] for row in a]
    image = [99] * IMAGE_SIZE
    has_registers = lhs_major == "registers"
    lhs = 0 if has_registers else write_operand(image, a, 0, chunk_count, lhs_major)
    rhs = write_operand(image, b, IMAGE_SIZE // 2, chunk_count, rhs_major)
    count = N // 2
    sums, result = f"!llvm.struct<({', '.join(['f32'] * count)})>", f"memref<128x{count}xf32>"
    inputs = [f"%a{i}" for i in range(4)] if has_registers else ["%lhs"]
    names = [f"${2 * count + i}" for i in range(len(inputs) + 1)]
    text = (
        f"wgmma.mma_async.sync.aligned.m64n{N}k{K}.f32.f16.f16 {{{', '.join(f'${i}' for i in range(count))}}}, "
        + (f"{{{', '.join(names[:4])}}}" if has_registers else names[0])
        + f", {names[-1]}, 1, 1, 1"
        + "".join(f", {int(major == 'mn')}" for major in (lhs_major, rhs_major) if major != "registers")
    )
    constraints = ["=f"] * count + list(map(str, range(count))) + (["r"] * 4 if has_registers else ["l"]) + ["l"]
    types = ["f32"] * count + (["i32"] * 4 if has_registers else ["i64"]) + ["i64"]
    image_text, a_text, d_text = (
        ",".join(map(str, values)) for values in (image, distribute(A_REGISTERS, a), distribute(ACCUMULATORS, d))
    )
    print(f"""func.func @{lhs_major}_{rhs_major}_{16 * chunk_count}(%image: memref<{IMAGE_SIZE}xf16>,
    %a: memref<128x8xf16>, %d: {result}) -> {result}
    attributes {{hlo.inputs = ["{image_text}", "{a_text}", "0"], hlo.expect = ["{d_text}"]}} {{
  %one = arith.constant 1 : index
  %threads = arith.constant 128 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {{
    %shared = memref.alloca() {{alignment = 1024}} : {SHARED}
    %size = arith.constant {IMAGE_SIZE} : index
    scf.for %i = %t to %size step %sx {{
      %value = memref.load %image[%i] : memref<{IMAGE_SIZE}xf16>
      memref.store %value, %shared[%i] : {SHARED}
    }}
    nvvm.fence.proxy {{kind = #nvvm.proxy_kind<async>}}
    gpu.barrier
    %address = memref.extract_aligned_pointer_as_index %shared : {SHARED} -> index
    %field = affine.apply affine_map<(address) -> (address mod 262144 floordiv 16)>(%address)
    %base = arith.index_cast %field : index to i64
    %lhs_rest = arith.constant {lhs} : i64
    %rhs_rest = arith.constant {rhs} : i64
    %lhs = arith.addi %base, %lhs_rest : i64
    %rhs = arith.addi %base, %rhs_rest : i64
    %halves = vector.load %a[%t, %ty] : memref<128x8xf16>, vector<8xf16>
    %words = vector.bitcast %halves : vector<8xf16> to vector<4xi32>
    %a0, %a1, %a2, %a3 = vector.to_elements %words : vector<4xi32>
    %zero = arith.constant 0.0 : f32
    nvvm.wgmma.fence.aligned
    %sums = llvm.inline_asm has_side_effects "{text};", "{",".join(constraints)}"
      {", ".join(["%zero"] * count + inputs)}, %rhs : ({", ".join(types)}) -> {sums}
    nvvm.wgmma.commit.group.sync.aligned
    nvvm.wgmma.wait.group.sync.aligned 0""")
    for i in range(count):
        print(f"""    %d{i} = llvm.extractvalue %sums[{i}] : {sums}
    %i{i} = arith.constant {i} : index
    memref.store %d{i}, %d[%t, %i{i}] : {result}""")
    print(f"    gpu.terminator\n  }}\n  return %d : {result}\n}}")


random.seed(0)
for chunks in LAYOUT_TYPES:
    print_test(chunks, "k", "mn")
print_test(8, "mn", "k")
print_test(4, "registers", "k")
