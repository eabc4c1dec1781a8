// What a Vulkan device cannot do is an error, never a wrong result.

// DEFINE: %{run} = hlo-run %s --target=vulkan
// DEFINE: %{without-f64} = env VK_LAYER_PATH=%S/Inputs LD_LIBRARY_PATH=%build/test/stand-in \
// DEFINE:   VK_INSTANCE_LAYERS=VK_LAYER_TEST_without_float64
// RUN: not %{without-f64} %{run} --function=negate --input=1xf64=2 2>&1 | FileCheck %s --check-prefix=CAPABILITY
// CAPABILITY: error: {{.*}}needs Float64 (shaderFloat64), which {{.*}} lacks

// RUN: %{without-f64} %{run} --function=count --input=1xi32=1000 | FileCheck %s --check-prefix=SHORT
// SHORT: 1xi32=499500

// Lavapipe cuts a thread's loops short; a GPU gives the sum.
// RUN: %{run} --function=count --input=1xi32=70000 > %t 2>&1 || true
// RUN: FileCheck %s --check-prefix=LONG < %t
// LONG: {{1xi32=-1845002296|error: .*left a kernel's loops early}}

func.func @negate(%x: tensor<1xf64>) -> tensor<1xf64> {
  %0 = stablehlo.negate %x : tensor<1xf64>
  return %0 : tensor<1xf64>
}

func.func @count(%x: memref<1xi32>) -> memref<1xi32> {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %n = memref.load %x[%t] : memref<1xi32>
    %sum = scf.for %i = %zero to %n step %one iter_args(%partial = %zero) -> i32 : i32 {
      %next = arith.addi %partial, %i : i32
      scf.yield %next : i32
    }
    memref.store %sum, %x[%t] : memref<1xi32>
    gpu.terminator
  }
  return %x : memref<1xi32>
}
