// Some lmhlo ops take less than their mhlo namesakes, or spell it otherwise.
// RUN: mlir-hlo-opt %s --hlo-legalize-to-lhlo -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: hlo-run %t.mlir --test
// RUN: mlir-hlo-opt %t.mlir --lhlo-legalize-to-linalg | hlo-run - --test

!m = tensor<1x2xf32>

// CHECK: "lmhlo.all_gather"{{.*}}all_gather_dimension = 1
// CHECK: "lmhlo.all_to_all"{{.*}}split_dimension = 1
// CHECK: "mhlo.all_to_all"
// CHECK: "lmhlo.map"
// CHECK:   mhlo.real %{{.+}} : tensor<f32>
func.func @main(%x: !m) -> !m attributes {hlo.inputs = ["1,2"], hlo.expect = ["1,2"]} {
  %0 = "mhlo.all_gather"(%x) {all_gather_dim = 1, replica_groups = dense<0> : tensor<1x1xi64>} : (!m) -> !m
  %1 = "mhlo.all_to_all"(%0) {split_dimension = 1, concat_dimension = 1, split_count = 1,
                              replica_groups = dense<0> : tensor<1x1xi64>} : (!m) -> !m
  %2 = "mhlo.all_to_all"(%1) {split_dimension = 1, concat_dimension = 0, split_count = 1,
                              replica_groups = dense<0> : tensor<1x1xi64>} : (!m) -> !m
  %3 = mhlo.real %2 : !m
  return %3 : !m
}

// CHECK-LABEL: func @erf
//       CHECK:   "lmhlo.map"
//       CHECK:     mhlo.erf %{{.+}} : tensor<f32>
func.func @erf(%x: tensor<?xf32>) -> tensor<?xf32> attributes {
    hlo.inputs = ["2xf32=0,1"], hlo.expect = ["2xf32=0,0.8427008"]} {
  %0 = mhlo.erf %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}
