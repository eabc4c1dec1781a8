// RUN: mlir-hlo-opt %s --hlo-to-spirv=compile-to=spirv -o %t.mlir
// RUN: rm -rf %t.dump
// RUN: hlo-run %t.mlir --test --target=vulkan --compile-from=spirv --options=dump-dir=%t.dump
// RUN: spirv-val --target-env vulkan1.2 %t.dump/kernel0.spv
// RUN: mlir-translate --deserialize-spirv %t.dump/kernel0.spv | FileCheck %s

// A module asks only for what it uses, and reads back with its control flow.
//     CHECK: spirv.module PhysicalStorageBuffer64 GLSL450 requires #spirv.vce<v1.5
// CHECK-NOT: Float64
//     CHECK: spirv.mlir.loop
//     CHECK: spirv.EntryPoint "GLCompute" @kernel0
// CHECK-DAG: spirv.ExecutionMode @kernel0 "DenormPreserve", 32
// CHECK-DAG: spirv.ExecutionMode @kernel0 "SignedZeroInfNanPreserve", 32
func.func @main(%x: tensor<2x300xf32>, %init: tensor<f32>) -> tensor<2xf32>
    attributes {hlo.inputs = ["0.5", "1"], hlo.expect = ["151"]} {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1] : (tensor<2x300xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
