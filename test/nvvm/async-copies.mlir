// Each thread copies one element to shared memory in each of two groups, and
// then reads its neighbor's. Odd threads fill the second with zeros.

// DEFINE: %{run} = hlo-run - --test --target=nvvm-emu --chip=sm_80
// RUN: %{run} < %s

// The second group is still pending when it is read.
// RUN: sed 's/wait.group 0/wait.group 1/' %s | not %{run} 2>&1 | FileCheck %s --check-prefix=WAIT
// RUN: sed '/commit.group$/d' %s | not %{run} 2>&1 | FileCheck %s --check-prefix=WAIT
// WAIT: LDS race: read of @tile with no wait for the asynchronous copy at

// A wait covers only the thread's own copies.
// RUN: sed '/^ *gpu.barrier$/d' %s | not %{run} 2>&1 | FileCheck %s --check-prefix=BARRIER
// BARRIER: LDS race: write of @tile with no barrier since another thread's read

module attributes {gpu.container_module} {
  gpu.module @kernels {
    llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16} : !llvm.array<8 x i32>
    gpu.func @copy(%x: memref<4xi32>, %y: memref<4xi32>) kernel {
      %t = gpu.thread_id x
      %lane = arith.index_cast %t : index to i32
      %one = arith.constant 1 : i32
      %four = arith.constant 4 : i32
      %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
      %upper = llvm.getelementptr %tile[4] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i32
      %address = memref.extract_aligned_pointer_as_index %x : memref<4xi32> -> index
      %integer = arith.index_cast %address : index to i64
      %base = llvm.inttoptr %integer : i64 to !llvm.ptr<1>
      %source = llvm.getelementptr %base[%lane] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32

      %first = llvm.getelementptr %tile[%lane] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      nvvm.cp.async.shared.global %first, %source, 4, cache = ca : !llvm.ptr<3>, !llvm.ptr<1>
      nvvm.cp.async.commit.group
      %neighbor = arith.xori %lane, %one : i32
      %isEven = arith.andi %neighbor, %one : i32
      %bytes = arith.muli %isEven, %four : i32
      %second = llvm.getelementptr %upper[%lane] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      nvvm.cp.async.shared.global %second, %source, 4, cache = ca, %bytes : !llvm.ptr<3>, !llvm.ptr<1>, i32
      nvvm.cp.async.commit.group

      nvvm.cp.async.wait.group 1
      gpu.barrier
      %p = llvm.getelementptr %tile[%neighbor] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      %a = llvm.load %p : !llvm.ptr<3> -> i32
      nvvm.cp.async.wait.group 0
      gpu.barrier
      %q = llvm.getelementptr %upper[%neighbor] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      %b = llvm.load %q : !llvm.ptr<3> -> i32
      %sum = arith.addi %a, %b : i32
      memref.store %sum, %y[%t] : memref<4xi32>
      gpu.return
    }
  }

  func.func @main(%x: memref<4xi32>, %y: memref<4xi32>) -> memref<4xi32>
      attributes {hlo.inputs = ["1,20,300,4000", "0"], hlo.expect = ["20,2,4000,600"]} {
    %one = arith.constant 1 : index
    %threads = arith.constant 4 : index
    gpu.launch_func @kernels::@copy blocks in (%one, %one, %one) threads in (%threads, %one, %one)
        args(%x : memref<4xi32>, %y : memref<4xi32>)
    return %y : memref<4xi32>
  }
}
