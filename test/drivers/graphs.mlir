// Launches that repeat become a graph. The stand-in prints each node's grid.

// DEFINE: %{run} = LD_LIBRARY_PATH=%build/test/stand-in hlo-run %s --input=4xf32=1,2,3,4
// DEFINE: %{cuda} = %{run} --target=cuda --chip=sm_90 2>&1
// DEFINE: %{hip} = %{run} --target=hip --chip=gfx942 2>&1
// DEFINE: %{check} = FileCheck %s --implicit-check-not=INVALID --implicit-check-not=Launch

// RUN: env %{cuda} | %{check} -DAPI=cu
// RUN: env %{hip} | %{check} -DAPI=hip
// CHECK-COUNT-3: LaunchKernel 1 1 1 4 1 1 0
//         CHECK: [[API]]GraphCreate
// CHECK-COUNT-3: [[API]]GraphAddKernelNode
//    CHECK-NEXT: [[API]]GraphInstantiateWithFlags
//    CHECK-NEXT: [[API]]GraphLaunch 1 1 1
//     CHECK-NOT: SetParams
//         CHECK: [[API]]GraphLaunch 1 1 1
// Then one grid differs, and one argument.
// CHECK-COUNT-2: [[API]]GraphExecKernelNodeSetParams
//    CHECK-NEXT: [[API]]GraphLaunch 1 2 1
//         CHECK: [[API]]GraphExecDestroy
//    CHECK-NEXT: [[API]]GraphDestroy
//         CHECK: [[API]]ModuleUnload

// Without graphs, each kernel is still launched once.
// RUN: env HLO_GPU_GRAPHS=0 %{cuda} | %{check} --check-prefix=DIRECT
// RUN: env HIP_VERSION=50700000 %{hip} | %{check} --check-prefix=DIRECT
// RUN: env FAIL=cuGraphAddKernelNode_v2 %{cuda} | %{check} --check-prefix=DIRECT
// RUN: env FAIL=hipGraphInstantiateWithFlags %{hip} | %{check} --check-prefix=DIRECT
// DIRECT-COUNT-10: LaunchKernel 1 1 1 4 1 1 0
//     DIRECT-NEXT: LaunchKernel 2 1 1 4 1 1 0
//     DIRECT-NEXT: LaunchKernel 1 1 1 4 1 1 0

// RUN: env FAIL=cuGraphExecKernelNodeSetParams_v2 %{cuda} | FileCheck %s --check-prefix=UPDATE
//      UPDATE: SetParams
//  UPDATE-NOT: cuGraphLaunch
//      UPDATE: cuLaunchKernel 2 1 1 4 1 1 0

// RUN: not env FAIL=cuGraphLaunch %{cuda} | grep 'error.*cuGraphLaunch failed with status 2'

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @fill(%x: memref<4xf32>, %value: f32) kernel {
      %t = gpu.thread_id x
      memref.store %value, %x[%t] : memref<4xf32>
      gpu.return
    }
  }

  func.func @main(%x: memref<4xf32>) -> memref<4xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %five = arith.constant 5.0 : f32
    %six = arith.constant 6.0 : f32
    scf.for %i = %c0 to %c4 step %c1 {
      %is_last = arith.cmpi eq, %i, %c3 : index
      %grid = arith.select %is_last, %c2, %c1 : index
      %value = arith.select %is_last, %six, %five : f32
      gpu.launch_func @kernels::@fill blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%x : memref<4xf32>, %five : f32)
      gpu.launch_func @kernels::@fill blocks in (%grid, %c1, %c1) threads in (%c4, %c1, %c1) args(%x : memref<4xf32>, %five : f32)
      gpu.launch_func @kernels::@fill blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%x : memref<4xf32>, %value : f32)
      gpu.wait
    }
    return %x : memref<4xf32>
  }
}
