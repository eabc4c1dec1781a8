// Each thread compares what an op gives it with a closed form, and counts
// itself once it has passed all checks.

// RUN: %run_on_each_chip --test

module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @expect(%actual: i32, %expected: i32) {
      %same = arith.cmpi eq, %actual, %expected : i32
      cf.assert %same, "wrong value"
      return
    }

    // Returns the thread's number, its lane and the wave size.
    func.func @place() -> (i32, i32, i32) {
      %x = gpu.thread_id x
      %y = gpu.thread_id y
      %width = gpu.block_dim x
      %thread = affine.apply affine_map<()[x, y, w] -> (y * w + x)>()[%x, %y, %width]
      %lane = gpu.lane_id
      %size = gpu.subgroup_size : index
      %0 = arith.index_cast %thread : index to i32
      %1 = arith.index_cast %lane : index to i32
      %2 = arith.index_cast %size : index to i32
      return %0, %1, %2 : i32, i32, i32
    }

    func.func @count(%passed: memref<i32>) {
      %one = arith.constant 1 : i32
      memref.atomic_rmw addi %one, %passed[] : (i32, memref<i32>) -> i32
      return
    }

    // 0 + 1 + ... + (n - 1)
    func.func @triangle(%n: i32) -> i32 {
      %one = arith.constant 1 : i32
      %less = arith.subi %n, %one : i32
      %twice = arith.muli %n, %less : i32
      %sum = arith.shrui %twice, %one : i32
      return %sum : i32
    }

    gpu.func @ids(%passed: memref<i32>) kernel {
      %c100 = arith.constant 100 : i32
      %thread, %lane, %size = func.call @place() : () -> (i32, i32, i32)
      %expected_lane = arith.remui %thread, %size : i32
      func.call @expect(%lane, %expected_lane) : (i32, i32) -> ()

      %wave = gpu.subgroup_id : index
      %actual_wave = arith.index_cast %wave : index to i32
      %expected_wave = arith.divui %thread, %size : i32
      func.call @expect(%actual_wave, %expected_wave) : (i32, i32) -> ()

      %waves = gpu.num_subgroups : index
      %actual_waves = arith.index_cast %waves : index to i32
      %expected_waves = arith.ceildivui %c100, %size : i32
      func.call @expect(%actual_waves, %expected_waves) : (i32, i32) -> ()

      // With 3 workgroups of 20 threads along x.
      %block = gpu.block_id x
      %x = gpu.thread_id x
      %global = gpu.global_id x
      %cluster = gpu.cluster_id x
      %grid = gpu.grid_dim x
      %actual = affine.apply affine_map<()[g, c, n] -> (g + c * 100 + n * 1000)>()[%global, %cluster, %grid]
      %expected = affine.apply affine_map<()[b, x] -> (b * 120 + x + 3000)>()[%block, %x]
      %actual32 = arith.index_cast %actual : index to i32
      %expected32 = arith.index_cast %expected : index to i32
      func.call @expect(%actual32, %expected32) : (i32, i32) -> ()
      func.call @count(%passed) : (memref<i32>) -> ()
      gpu.return
    }

    gpu.func @shuffles(%passed: memref<i32>) kernel {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c3 = arith.constant 3 : i32
      %c5 = arith.constant 5 : i32
      %c15 = arith.constant 15 : i32
      %c20 = arith.constant 20 : i32
      %c32 = arith.constant 32 : i32
      %thread, %lane, %size = func.call @place() : () -> (i32, i32, i32)
      %first = arith.subi %thread, %lane : i32

      %near, %v0 = gpu.shuffle xor %thread, %c3, %c32 : i32
      %expected_near = arith.xori %thread, %c3 : i32
      func.call @expect(%near, %expected_near) : (i32, i32) -> ()

      %byte = arith.trunci %thread : i32 to i8
      %bytes = vector.broadcast %byte : i8 to vector<5xi8>
      %far, %v1 = gpu.shuffle xor %bytes, %c20, %c32 : vector<5xi8>
      %last_byte = vector.extract %far[4] : i8 from vector<5xi8>
      %actual_far = arith.extui %last_byte : i8 to i32
      %expected_far = arith.xori %thread, %c20 : i32
      func.call @expect(%actual_far, %expected_far) : (i32, i32) -> ()

      // Reverses the wave, which crosses the halves of a wide one.
      %top = arith.subi %size, %c1 : i32
      %mirror = arith.subi %top, %lane : i32
      %double = arith.sitofp %thread : i32 to f64
      %reversed, %v2 = gpu.shuffle idx %double, %mirror, %size : f64
      %actual_reversed = arith.fptosi %reversed : f64 to i32
      %expected_reversed = arith.addi %first, %mirror : i32
      func.call @expect(%actual_reversed, %expected_reversed) : (i32, i32) -> ()

      %up, %up_valid = gpu.shuffle up %thread, %c5, %size : i32
      %actual_up = arith.select %up_valid, %up, %c0 : i32
      %has_lower = arith.cmpi uge, %lane, %c5 : i32
      %lower = arith.subi %thread, %c5 : i32
      %expected_up = arith.select %has_lower, %lower, %c0 : i32
      func.call @expect(%actual_up, %expected_up) : (i32, i32) -> ()

      %down, %down_valid = gpu.shuffle down %thread, %c5, %size : i32
      %actual_down = arith.select %down_valid, %down, %c0 : i32
      %has_higher = arith.cmpi uge, %mirror, %c5 : i32
      %higher = arith.addi %thread, %c5 : i32
      %expected_down = arith.select %has_higher, %higher, %c0 : i32
      func.call @expect(%actual_down, %expected_down) : (i32, i32) -> ()

      %half = arith.sitofp %thread : i32 to f16
      %rotated, %v3 = gpu.rotate %half, 5, 16 : f16
      %actual_rotated = arith.fptosi %rotated : f16 to i32
      %row = arith.ori %thread, %c15 : i32
      %row_start = arith.subi %row, %c15 : i32
      %wrapped = arith.andi %higher, %c15 : i32
      %expected_rotated = arith.addi %row_start, %wrapped : i32
      func.call @expect(%actual_rotated, %expected_rotated) : (i32, i32) -> ()

      %from_lane = gpu.subgroup_broadcast %thread, specific_lane %c20 : i32
      %expected_from_lane = arith.addi %first, %c20 : i32
      func.call @expect(%from_lane, %expected_from_lane) : (i32, i32) -> ()
      func.call @count(%passed) : (memref<i32>) -> ()
      gpu.return
    }

    gpu.func @full_waves(%passed: memref<i32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c1 = arith.constant 1 : i32
      %c14 = arith.constant 14 : i32
      %thread, %lane, %size = func.call @place() : () -> (i32, i32, i32)

      %sum = gpu.subgroup_reduce add %lane uniform : (i32) -> i32
      %expected_sum = func.call @triangle(%size) : (i32) -> i32
      func.call @expect(%sum, %expected_sum) : (i32, i32) -> ()

      %half = arith.sitofp %thread : i32 to f16
      %halves = vector.broadcast %half : f16 to vector<3xf16>
      %largest = gpu.subgroup_reduce maximumf %halves uniform : (vector<3xf16>) -> vector<3xf16>
      %element = vector.extract %largest[2] : f16 from vector<3xf16>
      %actual_largest = arith.fptosi %element : f16 to i32
      %top = arith.subi %size, %c1 : i32
      %expected_largest = arith.ori %thread, %top : i32
      func.call @expect(%actual_largest, %expected_largest) : (i32, i32) -> ()

      %clustered = gpu.subgroup_reduce maxsi %thread cluster(size = 8, stride = 2) : (i32) -> i32
      %expected_clustered = arith.ori %thread, %c14 : i32
      func.call @expect(%clustered, %expected_clustered) : (i32, i32) -> ()
      func.call @count(%passed) : (memref<i32>) -> ()
      gpu.return
    }

    // 100 threads: the last wave is partial.
    gpu.func @partial_waves(%passed: memref<i32>) kernel {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c3 = arith.constant 3 : i32
      %c99 = arith.constant 99 : i32
      %c100 = arith.constant 100 : i32
      %c4950 = arith.constant 4950 : i32
      %thread, %lane, %size = func.call @place() : () -> (i32, i32, i32)
      %first = arith.subi %thread, %lane : i32
      %left = arith.subi %c100, %first : i32
      %lanes = arith.minui %left, %size : i32

      %sum = gpu.subgroup_reduce add %lane : (i32) -> i32
      %expected_sum = func.call @triangle(%lanes) : (i32) -> i32
      func.call @expect(%sum, %expected_sum) : (i32, i32) -> ()

      // In turn i only the lanes from i on take part, and all meet again.
      %turns = arith.minui %lanes, %c3 : i32
      scf.for %i = %c0 to %turns step %c1 : i32 {
        %all = gpu.subgroup_reduce add %c1 : (i32) -> i32
        func.call @expect(%all, %lanes) : (i32, i32) -> ()
        %joins = arith.cmpi uge, %lane, %i : i32
        scf.if %joins {
          %some = gpu.subgroup_reduce add %c1 : (i32) -> i32
          %expected_some = arith.subi %lanes, %i : i32
          func.call @expect(%some, %expected_some) : (i32, i32) -> ()
        }
      }

      %float = arith.sitofp %thread : i32 to f32
      %total = gpu.all_reduce add %float {} : (f32) -> f32
      %actual_total = arith.fptosi %total : f32 to i32
      func.call @expect(%actual_total, %c4950) : (i32, i32) -> ()
      %largest = gpu.all_reduce %thread uniform {
      ^bb0(%a: i32, %b: i32):
        %max = arith.maxsi %a, %b : i32
        gpu.yield %max : i32
      } : (i32) -> i32
      func.call @expect(%largest, %c99) : (i32, i32) -> ()
      func.call @count(%passed) : (memref<i32>) -> ()
      gpu.return
    }
  }

  func.func @main(%passed: memref<i32>) -> memref<i32> attributes {hlo.inputs = ["0"], hlo.expect = ["656"]} {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c5 = arith.constant 5 : index
    %c20 = arith.constant 20 : index
    %c128 = arith.constant 128 : index
    gpu.launch_func @kernels::@ids blocks in (%c3, %c1, %c1) threads in (%c20, %c5, %c1) args(%passed : memref<i32>)
    gpu.launch_func @kernels::@shuffles blocks in (%c1, %c1, %c1) threads in (%c128, %c1, %c1) args(%passed : memref<i32>)
    gpu.launch_func @kernels::@full_waves blocks in (%c1, %c1, %c1) threads in (%c128, %c1, %c1) args(%passed : memref<i32>)
    gpu.launch_func @kernels::@partial_waves blocks in (%c1, %c1, %c1) threads in (%c20, %c5, %c1) args(%passed : memref<i32>)
    return %passed : memref<i32>
  }
}
