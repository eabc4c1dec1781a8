// The gpu.subgroup_mma ops. Each kernel computes 2 * (A * B + 1) from small
// integers, which is exact in every type, and compares it with plain loops.

// RUN: %run_on_each_chip --test

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Element (i, j) of A and of B.
    func.func @element(%i: index, %j: index, %salt: index) -> i32 {
      %value = affine.apply affine_map<()[i, j, s] -> ((i * j + i * 3 + j * 5 + s) mod 7 - 3)>()[%i, %j, %salt]
      %result = arith.index_cast %value : index to i32
      return %result : i32
    }

    // Counts the element (i, j) of the result if it is right.
    func.func @check(%actual: i32, %i: index, %j: index, %depth: index, %right: memref<i32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      %sum = scf.for %k = %c0 to %depth step %c1 iter_args(%partial = %one) -> i32 {
        %a = func.call @element(%i, %k, %c0) : (index, index, index) -> i32
        %b = func.call @element(%k, %j, %c1) : (index, index, index) -> i32
        %product = arith.muli %a, %b : i32
        %next = arith.addi %partial, %product : i32
        scf.yield %next : i32
      }
      %expected = arith.addi %sum, %sum : i32
      %same = arith.cmpi eq, %actual, %expected : i32
      %count = arith.extui %same : i1 to i32
      memref.atomic_rmw addi %count, %right[] : (i32, memref<i32>) -> i32
      return
    }

    // Two tiles of rows, half a tile of columns, and B stored transposed.
    gpu.func @f16(%right: memref<i32>) workgroup(%a: memref<32x16xf16, 3>, %b: memref<8x16xf16, 3>, %d: memref<32x8xf32, 3>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %depth = arith.constant 16 : index
      %t = gpu.thread_id x
      affine.if affine_set<()[t] : (t == 0)>()[%t] {
        affine.parallel (%i, %k) = (0, 0) to (32, 16) {
          %x = func.call @element(%i, %k, %c0) : (index, index, index) -> i32
          %v = arith.sitofp %x : i32 to f16
          memref.store %v, %a[%i, %k] : memref<32x16xf16, 3>
        }
        affine.parallel (%k, %j) = (0, 0) to (16, 8) {
          %x = func.call @element(%k, %j, %c1) : (index, index, index) -> i32
          %v = arith.sitofp %x : i32 to f16
          memref.store %v, %b[%j, %k] : memref<8x16xf16, 3>
        }
      }
      gpu.barrier
      %wave = gpu.subgroup_id : index
      affine.if affine_set<()[w] : (w == 0)>()[%wave] {
        %one = arith.constant 1.0 : f32
        %A = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<32x16xf16, 3> -> !gpu.mma_matrix<32x16xf16, "AOp">
        %B = gpu.subgroup_mma_load_matrix %b[%c0, %c0] {leadDimension = 16 : index, transpose} : memref<8x16xf16, 3> -> !gpu.mma_matrix<16x8xf16, "BOp">
        %C = gpu.subgroup_mma_constant_matrix %one : !gpu.mma_matrix<32x8xf32, "COp">
        %D = gpu.subgroup_mma_compute %A, %B, %C : !gpu.mma_matrix<32x16xf16, "AOp">, !gpu.mma_matrix<16x8xf16, "BOp"> -> !gpu.mma_matrix<32x8xf32, "COp">
        %E = gpu.subgroup_mma_elementwise addf %D, %D : (!gpu.mma_matrix<32x8xf32, "COp">, !gpu.mma_matrix<32x8xf32, "COp">) -> !gpu.mma_matrix<32x8xf32, "COp">
        gpu.subgroup_mma_store_matrix %E, %d[%c0, %c0] {leadDimension = 8 : index} : !gpu.mma_matrix<32x8xf32, "COp">, memref<32x8xf32, 3>
      }
      gpu.barrier
      affine.if affine_set<()[t] : (31 - t >= 0)>()[%t] {
        affine.for %j = 0 to 8 {
          %v = memref.load %d[%t, %j] : memref<32x8xf32, 3>
          %actual = arith.fptosi %v : f32 to i32
          func.call @check(%actual, %t, %j, %depth, %right) : (i32, index, index, index, memref<i32>) -> ()
        }
      }
      gpu.return
    }

    // Half a tile along k. RDNA has no instruction for f32.
    gpu.func @f32(%right: memref<i32>) workgroup(%a: memref<16x8xf32, 3>, %b: memref<8x16xf32, 3>, %d: memref<16x16xf32, 3>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %depth = arith.constant 8 : index
      %t = gpu.thread_id x
      affine.if affine_set<()[t] : (t == 0)>()[%t] {
        affine.parallel (%i, %k) = (0, 0) to (16, 8) {
          %x = func.call @element(%i, %k, %c0) : (index, index, index) -> i32
          %v = arith.sitofp %x : i32 to f32
          memref.store %v, %a[%i, %k] : memref<16x8xf32, 3>
        }
        affine.parallel (%k, %j) = (0, 0) to (8, 16) {
          %x = func.call @element(%k, %j, %c1) : (index, index, index) -> i32
          %v = arith.sitofp %x : i32 to f32
          memref.store %v, %b[%k, %j] : memref<8x16xf32, 3>
        }
      }
      gpu.barrier
      %wave = gpu.subgroup_id : index
      affine.if affine_set<()[w] : (w == 0)>()[%wave] {
        %one = arith.constant 1.0 : f32
        %A = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 8 : index} : memref<16x8xf32, 3> -> !gpu.mma_matrix<16x8xf32, "AOp">
        %B = gpu.subgroup_mma_load_matrix %b[%c0, %c0] {leadDimension = 16 : index} : memref<8x16xf32, 3> -> !gpu.mma_matrix<8x16xf32, "BOp">
        %C = gpu.subgroup_mma_constant_matrix %one : !gpu.mma_matrix<16x16xf32, "COp">
        %D = gpu.subgroup_mma_compute %A, %B, %C : !gpu.mma_matrix<16x8xf32, "AOp">, !gpu.mma_matrix<8x16xf32, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
        %E = gpu.subgroup_mma_elementwise addf %D, %D : (!gpu.mma_matrix<16x16xf32, "COp">, !gpu.mma_matrix<16x16xf32, "COp">) -> !gpu.mma_matrix<16x16xf32, "COp">
        gpu.subgroup_mma_store_matrix %E, %d[%c0, %c0] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32, 3>
      }
      gpu.barrier
      affine.if affine_set<()[t] : (15 - t >= 0)>()[%t] {
        affine.for %j = 0 to 16 {
          %v = memref.load %d[%t, %j] : memref<16x16xf32, 3>
          %actual = arith.fptosi %v : f32 to i32
          func.call @check(%actual, %t, %j, %depth, %right) : (i32, index, index, index, memref<i32>) -> ()
        }
      }
      gpu.return
    }

    // Two tiles along k.
    gpu.func @i8(%right: memref<i32>) workgroup(%a: memref<16x32xi8, 3>, %b: memref<32x16xi8, 3>, %d: memref<16x16xi32, 3>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %depth = arith.constant 32 : index
      %t = gpu.thread_id x
      affine.if affine_set<()[t] : (t == 0)>()[%t] {
        affine.parallel (%i, %k) = (0, 0) to (16, 32) {
          %x = func.call @element(%i, %k, %c0) : (index, index, index) -> i32
          %v = arith.trunci %x : i32 to i8
          memref.store %v, %a[%i, %k] : memref<16x32xi8, 3>
        }
        affine.parallel (%k, %j) = (0, 0) to (32, 16) {
          %x = func.call @element(%k, %j, %c1) : (index, index, index) -> i32
          %v = arith.trunci %x : i32 to i8
          memref.store %v, %b[%k, %j] : memref<32x16xi8, 3>
        }
      }
      gpu.barrier
      %wave = gpu.subgroup_id : index
      affine.if affine_set<()[w] : (w == 0)>()[%wave] {
        %one = arith.constant 1 : i32
        %A = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 32 : index} : memref<16x32xi8, 3> -> !gpu.mma_matrix<16x32xsi8, "AOp">
        %B = gpu.subgroup_mma_load_matrix %b[%c0, %c0] {leadDimension = 16 : index} : memref<32x16xi8, 3> -> !gpu.mma_matrix<32x16xsi8, "BOp">
        %C = gpu.subgroup_mma_constant_matrix %one : !gpu.mma_matrix<16x16xi32, "COp">
        %D = gpu.subgroup_mma_compute %A, %B, %C : !gpu.mma_matrix<16x32xsi8, "AOp">, !gpu.mma_matrix<32x16xsi8, "BOp"> -> !gpu.mma_matrix<16x16xi32, "COp">
        %E = gpu.subgroup_mma_elementwise addi %D, %D : (!gpu.mma_matrix<16x16xi32, "COp">, !gpu.mma_matrix<16x16xi32, "COp">) -> !gpu.mma_matrix<16x16xi32, "COp">
        gpu.subgroup_mma_store_matrix %E, %d[%c0, %c0] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xi32, "COp">, memref<16x16xi32, 3>
      }
      gpu.barrier
      affine.if affine_set<()[t] : (15 - t >= 0)>()[%t] {
        affine.for %j = 0 to 16 {
          %v = memref.load %d[%t, %j] : memref<16x16xi32, 3>
          func.call @check(%v, %t, %j, %depth, %right) : (i32, index, index, index, memref<i32>) -> ()
        }
      }
      gpu.return
    }
  }

  func.func @main(%right: memref<i32>) -> memref<i32> attributes {hlo.inputs = ["0"], hlo.expect = ["768"]} {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @kernels::@f16 blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%right : memref<i32>)
    gpu.launch_func @kernels::@f32 blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%right : memref<i32>)
    gpu.launch_func @kernels::@i8 blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%right : memref<i32>)
    return %right : memref<i32>
  }
}
