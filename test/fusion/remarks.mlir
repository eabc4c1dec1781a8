// The stock mlir-opt shows each reason at its source op.

// RUN: mlir-opt %load_plugins %s --pass-pipeline='builtin.module(hlo-to-cpu{compile-to=fused})' \
// RUN:   --remarks-filter='hlo-.*' -o /dev/null 2>&1 | FileCheck %s

func.func @repeated_work(%x: tensor<300x400xf32>, %w: tensor<400x200xf32>) -> tensor<300x200xf32> {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:{{.*}} remark: {{.*}}NotFused{{.*}}hlo-fusion{{.*}}each element would be computed 200.0 times
  %e = stablehlo.exponential %x : tensor<300x400xf32>
  %y = stablehlo.dot %e, %w : (tensor<300x400xf32>, tensor<400x200xf32>) -> tensor<300x200xf32>
  return %y : tensor<300x200xf32>
}

func.func @barrier(%x: tensor<8xf32>) -> tensor<8xf32> {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:{{.*}} remark: {{.*}}NotFused{{.*}}feeds an optimization_barrier
  %e = stablehlo.exponential %x : tensor<8xf32>
  %b = stablehlo.optimization_barrier %e : tensor<8xf32>
  %y = stablehlo.tanh %b : tensor<8xf32>
  return %y : tensor<8xf32>
}

func.func @scan(%x: tensor<64xf32>, %init: tensor<f32>) -> tensor<64xf32> {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:{{.*}} remark: {{.*}}Scan{{.*}}hlo-fast-path{{.*}}its initial value is not a constant
  %y = "stablehlo.reduce_window"(%x, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 64>, padding = dense<[[63, 0]]> : tensor<1x2xi64>} : (tensor<64xf32>, tensor<f32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

func.func @sort(%x: tensor<64xi32>) -> tensor<64xi32> {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:{{.*}} remark: {{.*}}RuntimeSort{{.*}}its comparator is not
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %low = stablehlo.minimum %a, %b : tensor<i32>
    %less = stablehlo.compare NE, %low, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<64xi32>) -> tensor<64xi32>
  return %y : tensor<64xi32>
}
