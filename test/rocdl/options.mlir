// Each option's effect on the output.

// DEFINE: %{options} =
// DEFINE: %{lower} = %opt %s --pass-pipeline='builtin.module(gpu-to-rocdl{%{options}})'
// DEFINE: %{build} = %opt %s --pass-pipeline='builtin.module(gpu-to-hsaco{%{options}})'
// DEFINE: %{run} = hlo-run %s --input=2xf32=0.5,1e-39 --target=rocdl-emu --options='%{options}'
// RUN: rm -rf %t && mkdir %t && cd %t

// REDEFINE: %{options} = chip=gfx942
// RUN: %{lower} | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: gpu.module @kernels [#rocdl.target<chip = "gfx942"
// DEFAULT: llvm.func @scale(%{{.+}}: !llvm.ptr, %{{.+}}: !llvm.ptr, %{{.+}}: i64, %{{.+}}: i64, %{{.+}}: i64)
// DEFAULT-SAME: rocdl.max_flat_work_group_size = 1024
// DEFAULT: llvm.call @__ocml_tanh_f32
// DEFAULT: func.func @main(%{{.+}}: memref<2xf32>)

// A list of chips gives an object for each, also when resumed from text.
// REDEFINE: %{options} = chip=gfx942,gfx1100 dump-dir=two
// RUN: %{lower} | %opt --pass-pipeline='builtin.module(gpu-to-hsaco)' > resumed.mlir
// RUN: FileCheck %s --check-prefix=TWO < resumed.mlir
// RUN: llvm-readelf --notes two/kernels.gfx942.hsaco two/kernels.gfx1100.hsaco | FileCheck %s --check-prefix=WAVES
// REDEFINE: %{options} = chip=gfx942,gfx1100
// RUN: %{build} | diff - resumed.mlir
// REDEFINE: %{options} = chip=gfx942,gfx1100 bundle=false
// RUN: %{build} | FileCheck %s --check-prefix=SEPARATE
// SEPARATE: gpu.binary @kernels {{.*}}chip = "gfx942"{{.*}}ELF{{.*}}chip = "gfx1100"{{.*}}ELF
// TWO: gpu.binary @kernels {{.*}}__CLANG_OFFLOAD_BUNDLE__{{.*}}--gfx942{{.*}}--gfx1100{{.*}}ELF{{.*}}ELF
// TWO-NOT: gpu.{{module|binary}}
// WAVES: .wavefront_size: 64
// WAVES: .wavefront_size: 32

// REDEFINE: %{options} = chip=gfx942 keep=math.tanh,memref
// RUN: %{lower} > kept.mlir && FileCheck %s --check-prefix=KEEP < kept.mlir
// RUN: %opt kept.mlir --pass-pipeline='builtin.module(gpu-to-hsaco)' | grep -q gpu.binary
// RUN: not %{build} 2>&1 | FileCheck %s --check-prefix=KEEP-BINARY
// KEEP: memref.load
// KEEP: math.tanh
// KEEP: llvm.fmul
// KEEP-BINARY: error: 'memref.load' op has no machine code

// REDEFINE: %{options} = chip=gfx942 forbid=math keep=math.exp
// RUN: not %{lower} 2>&1 | FileCheck %s --check-prefix=FORBID --implicit-check-not=error:
// FORBID: options.mlir:{{[0-9:]+}} error: 'math.tanh' op is forbidden

// REDEFINE: %{options} = chip=gfx942 math=math.tanh:inline,math.exp:library
// RUN: %{lower} | FileCheck %s --check-prefix=MATH --implicit-check-not=tanh
// MATH: llvm.call @__ocml_exp_f32
// REDEFINE: %{options} = math=math.tanh:inline,math.exp:library
// RUN: %{run} | FileCheck %s --check-prefix=VALUES
// VALUES: 2xf32=0.7619{{[0-9]*}},{{1(\.0*[0-9]?)?e-39}}

// REDEFINE: %{options} = chip=gfx942 math=math.exp:intrinsic
// RUN: %{lower} | grep -q llvm.intr.exp

// 42.5 * exp(0.5)
// REDEFINE: %{options} = math=math.tanh:@mine link=%S/Inputs/helper.ll,%S/Inputs/mine.ll
// RUN: %{run} | FileCheck %s --check-prefix=LINK
// LINK: 2xf32=70.07{{[0-9]*}},42

// REDEFINE: %{options} = denormals=flush
// RUN: %{run} | FileCheck %s --check-prefix=FLUSHED
// FLUSHED: 2xf32=0.7619{{[0-9]*}},0{{$}}

// REDEFINE: %{options} = chip=gfx1100 wave-size=64 denormals=flush calling-convention=bare \
// REDEFINE:   max-workgroup-size=128 waves-per-eu=3 debug-info=true dump-dir=set
// RUN: %{build} -o /dev/null && cat set/kernels.ll set/kernels.s | FileCheck %s --check-prefix=SET
// SET: define amdgpu_kernel void @scale(ptr {{[^,]*}}dereferenceable(8) %0)
// SET: "amdgpu-waves-per-eu"="3
// SET: .loc
// SET: .amdhsa_float_denorm_mode_32 0
// SET: .max_flat_workgroup_size: 128
// SET: .wavefront_size: 64

// REDEFINE: %{options} = chip=gfx942 index-bitwidth=32
// RUN: %{lower} | FileCheck %s --check-prefix=INDEX
// INDEX: llvm.func @scale(%{{.+}}: !llvm.ptr, %{{.+}}: !llvm.ptr, %{{.+}}: i32, %{{.+}}: i32, %{{.+}}: i32)

// An edited .s goes into the code object; without one, an edited .ll does.
// REDEFINE: %{options} = chip=gfx942 math=math.tanh:@helper link=%S/Inputs/helper.ll dump-dir=edit
// RUN: %{build} -o /dev/null
// RUN: sed -i 's/s_endpgm/s_sleep 77\n&/' edit/kernels.s
// RUN: sed -i 's/4.200000e+01/1.000000e+00/' edit/kernels.ll
// REDEFINE: %{options} = chip=gfx942 replace-dir=edit dump-dir=edited
// RUN: %{build} -o /dev/null && llvm-objdump -d edited/kernels.hsaco | grep -qE 's_sleep (77|0x4d)'
// RUN: sed -i 's/s_sleep/s_snore/' edit/kernels.s
// RUN: not %{build} 2>&1 | FileCheck %s --check-prefix=BAD-EDIT
// RUN: rm edit/kernels.s
// REDEFINE: %{options} = replace-dir=edit
// RUN: %{run} | FileCheck %s --check-prefix=EDITED
// BAD-EDIT: edit/kernels.s:{{[0-9:]+}} error: invalid instruction
// EDITED: 2xf32=2.473{{[0-9]*}},1{{$}}

// The transform op takes the same settings.
// REDEFINE: %{options} = chip=gfx1100 math=math.tanh:inline denormals=flush wave-size=64
// RUN: %{lower} > by-pass.mlir
// RUN: %opt %s --pass-pipeline='builtin.module(transform-preload-library{transform-library-paths=%S/Inputs/lower.mlir},transform-interpreter)' \
// RUN:   | diff - by-pass.mlir

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @scale(%x: memref<2xf32>) kernel {
      %t = gpu.thread_id x
      %v = memref.load %x[%t] : memref<2xf32>
      %0 = math.tanh %v : f32
      %1 = math.exp %v : f32
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %x[%t] : memref<2xf32>
      gpu.return
    }
  }

  func.func @main(%x: memref<2xf32>) -> memref<2xf32> {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @kernels::@scale blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1) args(%x : memref<2xf32>)
    return %x : memref<2xf32>
  }
}
