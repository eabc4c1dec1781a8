// RUN: %run_on_each_chip --function=main | FileCheck %s
// RUN: %run_on_each_chip --function=divide --input=4xi32=1,2,3,4 | grep -q 4xi32=12,6,4,3
// RUN: not %run_on_each_chip --function=divide --input=4xi32=1,2,0,4 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: hlo-run %s --target=nvvm-emu --function=main | FileCheck %s
// RUN: not hlo-run %s --target=nvvm-emu --function=divide --input=4xi32=1,2,0,4 2>&1 | grep "assertion failed: a zero"

// A runtime that sets the flag gets no trap.
// RUN: rm -rf %t && mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 dump-dir=%t' -o /dev/null
// RUN: llvm-nm --dynamic %t/divide_kernel.hsaco | grep hlo_assertion_flag
// RUN: FileCheck %s --check-prefix=FLAG < %t/divide_kernel.ll
// FLAG: load i32, ptr addrspace(1) @hlo_assertion_flag
// FLAG: store i32 2, ptr addrspace(1) @hlo_assertion_flag
// FLAG-NEXT: call void @llvm.amdgcn.endpgm

// CHECK: thread 0: -7, 1.50 and 100%; 0 0 0 0 ff
// CHECK: thread 1: -7, 1.50 and 100%; 1 1 1 1 ff
// CHECK: -2.5
func.func @main() {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %two, %sy = %one, %sz = %one) {
    %int = arith.constant -7 : i32
    %float = arith.constant 1.5 : f32
    %byte = arith.constant 255 : i32
    gpu.printf "thread %ld: %d, %.2f and 100%%; %ld %ld %ld %ld %x\n", %t, %int, %float, %t, %t, %t, %t, %byte : index, i32, f32, index, index, index, index, i32
    %narrow = arith.constant -2.5 : f8E5M2
    gpu.printf "%.1f\n", %narrow : f8E5M2
    gpu.terminator
  }
  return
}

func.func @divide(%x: memref<4xi32>) -> memref<4xi32> {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %zero = arith.constant 0 : i32
    %twelve = arith.constant 12 : i32
    %v = memref.load %x[%t] : memref<4xi32>
    %divides = arith.cmpi ne, %v, %zero : i32
    // ASSERT: assertion failed: a zero {{.*}} thread (2, 0, 0)
    cf.assert %divides, "a zero"
    %q = arith.divsi %twelve, %v : i32
    memref.store %q, %x[%t] : memref<4xi32>
    gpu.terminator
  }
  return %x : memref<4xi32>
}
