// A plugin's pass is a flag of mlir-hlo-opt, and any pass can follow a stage.

// DEFINE: %{plugin} = %build/lib/FastDividePlugin.so
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=kernels' \
// RUN:   | sed 's/arith.divf \([^:]*\):/arith.divf \1fastmath<arcp> :/' > %t.mlir
// RUN: mlir-hlo-opt %t.mlir --fast-divide-to-rocdl=chip=gfx942 --load-pass-plugin %{plugin} | grep rocdl.rcp
// RUN: mlir-hlo-opt %t.mlir --load-pass-plugin=%{plugin} \
// RUN:   --hlo-to-rocdl='chip=gfx942 after-kernels={fast-divide-to-rocdl{chip=gfx942}} compile-to=kernels' | grep rocdl.rcp
// RUN: mlir-hlo-opt --load-pass-plugin=%{plugin} --help | grep fast-divide-to-rocdl
// RUN: not mlir-hlo-opt %s --load-pass-plugin=%t.missing.so 2>&1 | grep 'error: --load-pass-plugin'

// RUN: mlir-hlo-opt %s --hlo-to-cpu='after-linalg=hlo-expand-math,cse compile-to=linalg' | not grep math.tanh
// RUN: mlir-hlo-opt %s --hlo-to-cpu='compile-to=linalg' | grep math.tanh
// RUN: hlo-run %s --options='after-linalg=func.func(linalg-fuse-elementwise-ops),cse' --input=1xf32=20 --expect=1xf32=0.05

// RUN: not hlo-run %s --options=after-linalg=csee 2>&1 | FileCheck %s
// CHECK: after-linalg: 'csee' is neither a file nor a list of passes

func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
  %t = stablehlo.tanh %x : tensor<1xf32>
  %y = stablehlo.divide %t, %x : tensor<1xf32>
  return %y : tensor<1xf32>
}
