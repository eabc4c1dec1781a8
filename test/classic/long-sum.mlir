// RUN: mlir-hlo-opt %s --mhlo-legalize-to-std | hlo-run - --test
// RUN: mlir-hlo-opt %s --hlo-legalize-to-lhlo -o %t.mlir
// RUN: mlir-hlo-opt %t.mlir --lhlo-legalize-to-linalg | hlo-run - --test
// RUN: mlir-hlo-opt %t.mlir --lhlo-legalize-to-affine | hlo-run - --test
// RUN: mlir-hlo-opt %t.mlir --lhlo-legalize-to-parallel-loops | hlo-run - --test
// RUN: mlir-hlo-opt %t.mlir --lhlo-legalize-to-gpu | hlo-run - --test

// Added one by one in f32, these come to 100958.
func.func @known_length(%x: tensor<1000000xf32>, %zero: tensor<f32>) -> tensor<f32> attributes {
    hlo.inputs = ["0.1", "0"], hlo.expect = ["100000"], hlo.rtol = 1.0e-3} {
  %0 = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [0] : (tensor<1000000xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func @unknown_length(%x: tensor<?x?xf32>, %zero: tensor<f32>) -> tensor<?xf32> attributes {
    hlo.inputs = ["2x1000000xf32=0.1", "0"], hlo.expect = ["2xf32=100000"], hlo.rtol = 1.0e-3} {
  %0 = mhlo.reduce(%x init: %zero) applies mhlo.add across dimensions = [1] : (tensor<?x?xf32>, tensor<f32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
