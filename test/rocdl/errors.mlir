// RUN: %opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(gpu-to-hsaco)' -o /dev/null

gpu.module @mfma_on_rdna [#rocdl.target<chip = "gfx1100">] {
  gpu.func @k(%a: vector<4xf16>, %c: vector<4xf32>) kernel {
    // expected-error @+1 {{needs a CDNA chip, but gfx1100 has amdgpu.wmma instead}}
    %d = amdgpu.mfma 16x16x16 %a * %a + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
    gpu.return
  }
}

// -----

gpu.module @wmma_on_cdna [#rocdl.target<chip = "gfx942">] {
  gpu.func @k(%a: vector<16xf16>, %c: vector<8xf32>) kernel {
    // expected-error @+1 {{needs an RDNA chip}}
    %d = amdgpu.wmma 16x16x16 %a * %a + %c : vector<16xf16>, vector<16xf16>, vector<8xf32>
    gpu.return
  }
}

// -----

gpu.module @wmma_of_another_generation [#rocdl.target<chip = "gfx1201">] {
  gpu.func @k(%a: vector<16xf16>, %c: vector<8xf32>) kernel {
    // expected-error @+1 {{needs inputs of 8 and an accumulator of 8 elements on gfx1201}}
    %d = amdgpu.wmma 16x16x16 %a * %a + %c : vector<16xf16>, vector<16xf16>, vector<8xf32>
    gpu.return
  }
}

// -----

// LLVM itself finds this one, and would end the process.
gpu.module @intrinsic_of_another_chip [#rocdl.target<chip = "gfx1100">] {
  llvm.func @k(%a: f32, %c: vector<4xf32>, %out: !llvm.ptr<1>) attributes {rocdl.kernel} {
    %0 = llvm.mlir.constant(0 : i32) : i32
    // expected-error @+1 {{cannot compile for gfx1100: Cannot select}}
    %d = llvm.call_intrinsic "llvm.amdgcn.mfma.f32.16x16x4f32"(%a, %a, %c, %0, %0, %0) : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
    llvm.store %d, %out : vector<4xf32>, !llvm.ptr<1>
    llvm.return
  }
}

// -----

gpu.module @undefined [#rocdl.target<chip = "gfx942">] {
  func.func private @elsewhere()
  gpu.func @k() kernel {
    // expected-error @+1 {{undefined symbol 'elsewhere' in device code}}
    func.call @elsewhere() : () -> ()
    gpu.return
  }
}

// -----

gpu.module @heap [#rocdl.target<chip = "gfx942">] {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{a kernel has no heap}}
    %buffer = memref.alloc() : memref<f32>
    memref.store %x, %buffer[] : memref<f32>
    gpu.return
  }
}

// -----

gpu.module @too_much_lds [#rocdl.target<chip = "gfx942">] {
  // expected-error @+1 {{needs 65540 bytes of workgroup memory (LDS), but gfx942 has 65536}}
  gpu.func @k() workgroup(%tile: memref<16385xf32, #gpu.address_space<workgroup>>) kernel {
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @too_much_dynamic_lds [#rocdl.target<chip = "gfx950">] {
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @main(%n: index) {
    %bytes = arith.constant 200000 : i32
    // expected-error @+1 {{needs 200000 bytes of workgroup memory (LDS), but gfx950 has 163840}}
    gpu.launch_func @too_much_dynamic_lds::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes
    return
  }
}

// -----

gpu.module @bare_but_dynamic [#rocdl.target<chip = "gfx942">] {
  // expected-error @+1 {{under the bare calling convention, which needs static sizes}}
  gpu.func @k(%x: memref<?xf32>) kernel attributes {llvm.bareptr} {
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @descriptor [#rocdl.target<chip = "gfx942">] {
    llvm.func @k(%allocated: !llvm.ptr, %aligned: !llvm.ptr, %offset: i64) attributes {gpu.kernel, rocdl.kernel} {
      llvm.return
    }
  }
  llvm.func @main(%n: i64, %bare: !llvm.ptr) {
    // expected-error @+1 {{passes 1 arguments, but @k takes 3; lower the host and the kernel with the same calling convention}}
    gpu.launch_func @descriptor::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) : i64 args(%bare : !llvm.ptr)
    llvm.return
  }
}

// -----

gpu.module @wider_than_a_wave [#rocdl.target<chip = "gfx1100">] {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{spans 64 lanes, but a subgroup of gfx1100 has 32}}
    %sum = gpu.subgroup_reduce add %x cluster(size = 64) : (f32) -> f32
    gpu.return
  }
}

// -----

gpu.module @left_over [#rocdl.target<chip = "gfx942">] {
  gpu.func @k(%x: f32, %out: memref<4xf32>) kernel {
    // expected-error @+1 {{'gpu.memset' op cannot be lowered for gfx942}}
    gpu.memset %out, %x : memref<4xf32>, f32
    gpu.return
  }
}

// -----

gpu.module @needs_the_host [#rocdl.target<chip = "gfx942">] {
  gpu.func @k(%x: f32, %y: memref<f16>) kernel {
    // expected-error @+1 {{'vector.print' op cannot be lowered for gfx942}}
    vector.print %x : f32
    // expected-error @+1 {{'arith.truncf' op cannot be lowered for gfx942}}
    %0 = arith.truncf %x to_nearest_away : f32 to f16
    memref.store %0, %y[] : memref<f16>
    gpu.return
  }
}
