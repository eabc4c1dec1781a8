"""Prints a program whose one kernel takes 600 buffers, which is more than 4 KiB of parameters."""

COUNT = 600
BUFFER = "memref<1xi32>"
print(f"func.func @main(%result: {BUFFER}) -> {BUFFER} {{")
print("%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index")
for i in range(COUNT):
    print(f"%b{i} = memref.alloc() : {BUFFER}\n%k{i} = arith.constant {i} : i32")
    print(f"memref.store %k{i}, %b{i}[%c0] : {BUFFER}")
print("gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1)")
print("threads(%i, %j, %k) in (%sx = %c1, %sy = %c1, %sz = %c1) {")
print(f"%s0 = memref.load %result[%i] : {BUFFER}")
for i in range(COUNT):
    print(f"%v{i} = memref.load %b{i}[%i] : {BUFFER}\n%p{i} = arith.muli %v{i}, %k{i} : i32")
    print(f"%s{i + 1} = arith.addi %s{i}, %p{i} : i32")
print(f"memref.store %s{COUNT}, %result[%i] : {BUFFER}\ngpu.terminator\n}}")
print(f"return %result : {BUFFER}\n}}")
