// The stock transform.annotate sets the attributes at each stage.

// DEFINE: %{op} =
// DEFINE: %{stage} =
// DEFINE: %{name} = hlo.schedule
// DEFINE: %{value} = {tile = [16, 16, 8]}
// DEFINE: %{write} = sed 's/OP_NAME/%{op}/; s/ATTRIBUTE_NAME/%{name}/; s/ATTRIBUTE_VALUE/%{value}/' %S/Inputs/annotate.mlir > %t
// DEFINE: %{compile} = mlir-hlo-opt %s --hlo-to-cpu='after-%{stage}=%t compile-to=scheduled'

// REDEFINE: %{op} = mhlo.dot_general
// REDEFINE: %{stage} = hlo
// RUN: %{write} && %{compile} | FileCheck %s --check-prefix=TILE
// REDEFINE: %{op} = kernel.launch
// REDEFINE: %{stage} = fused
// RUN: %{write} && %{compile} | FileCheck %s --check-prefix=TILE
// TILE: hlo.name = "dot_general_0", hlo.schedule = {{.*}} tile = [16, 16, 8]

// REDEFINE: %{op} = linalg.matmul
// REDEFINE: %{stage} = linalg
// REDEFINE: %{name} = hlo.fusion
// REDEFINE: %{value} = "never"
// RUN: %{write} && %{compile} | FileCheck %s --check-prefix=NEVER
// NEVER: hlo.name = "dot_general_0"
// NEVER: hlo.name = "tanh_0"

// REDEFINE: %{op} = kernel.launch
// REDEFINE: %{stage} = fused
// REDEFINE: %{value} = "always"
// RUN: %{write} && not %{compile} 2>&1 | FileCheck %s --check-prefix=ALWAYS
// ALWAYS: error: hlo.fusion is "always", but

func.func @main(%x: tensor<24x40xf32>, %w: tensor<40x20xf32>) -> tensor<24x20xf32> {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<24x40xf32>, tensor<40x20xf32>) -> tensor<24x20xf32>
  %y = stablehlo.tanh %p : tensor<24x20xf32>
  return %y : tensor<24x20xf32>
}
