// JAX's set_xla_metadata marks every op of a scope, but for its constants and
// implicit broadcasts.

// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused | FileCheck %s --implicit-check-not=kernel.launch
// RUN: sed 's/{hlo_/{unused_/' %s > %t.mlir
// RUN: hlo-run %s --test --compare=%t.mlir --rtol=1e-4 --atol=1e-4

#tiled = {hlo_schedule = "{tile = [16, 16, 8]}"}

func.func private @relu(%x: tensor<24x20xf32>) -> tensor<24x20xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<24x20xf32>
  %y = stablehlo.maximum %x, %zero {mhlo.frontend_attributes = #tiled} : tensor<24x20xf32>
  return %y : tensor<24x20xf32>
}

// CHECK-LABEL: func @main
//       CHECK:   kernel.launch
//       CHECK:     kernel.reduce
//       CHECK:     arith.maximumf
//       CHECK:     math.exp
//       CHECK:   hlo.fusion = "never"{{.*}} hlo.schedule = {tile = [16, 16, 8]}
//       CHECK:   kernel.launch
//       CHECK:     kernel.reduce
//       CHECK:       math.tanh
func.func @main(%x: tensor<24x40xf32>, %w: tensor<40x20xf32>, %b: tensor<20xf32>, %v: tensor<20x30xf32>) -> tensor<24x30xf32> {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] {mhlo.frontend_attributes = #tiled}
      : (tensor<24x40xf32>, tensor<40x20xf32>) -> tensor<24x20xf32>
  %row = stablehlo.broadcast_in_dim %b, dims = [1] {mhlo.frontend_attributes = #tiled} : (tensor<20xf32>) -> tensor<1x20xf32>
  %rows = stablehlo.broadcast_in_dim %row, dims = [0, 1] : (tensor<1x20xf32>) -> tensor<24x20xf32>
  %sum = stablehlo.add %p, %rows {mhlo.frontend_attributes = #tiled} : tensor<24x20xf32>
  %r = call @relu(%sum) {mhlo.frontend_attributes = #tiled} : (tensor<24x20xf32>) -> tensor<24x20xf32>
  %e = stablehlo.exponential %r {mhlo.frontend_attributes = {hlo_fusion = "never"}} : tensor<24x20xf32>
  %t = stablehlo.tanh %e {mhlo.frontend_attributes = {hlo_fusion = "always"}} : tensor<24x20xf32>
  %y = stablehlo.dot_general %t, %v, contracting_dims = [1] x [0] : (tensor<24x20xf32>, tensor<20x30xf32>) -> tensor<24x30xf32>
  return %y : tensor<24x30xf32>
}
