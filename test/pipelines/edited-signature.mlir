// At every stage, a signature that does not match the code is refused.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=hlo -o %t.hlo
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg -o %t.linalg
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=kernels -o %t.kernels
// RUN: mlir-hlo-opt %s --hlo-to-cpu -o %t.llvm

// DEFINE: %{shrink} = sed 's/signature = (tensor<4x/signature = (tensor<2x/'
// RUN: %{shrink} %t.hlo | not mlir-hlo-opt --hlo-to-cpu 2>&1 | FileCheck %s --check-prefix=STALE
// RUN: %{shrink} %t.linalg | not hlo-compile - -o %t.so 2>&1 | FileCheck %s --check-prefix=STALE
// RUN: %{shrink} %t.kernels | not mlir-hlo-opt --hlo-convert-to-llvm 2>&1 | FileCheck %s --check-prefix=STALE
// STALE: error: @main has the type '({{tensor|memref}}<4x{{.*}}, but its hlo.signature is (tensor<2xui32>, tensor<?xf32>)
// STALE-SAME: correct or remove that attribute

// RUN: %{shrink} %t.llvm | not hlo-run - 2>&1 | FileCheck %s --check-prefix=LOWERED
// RUN: sed 's/4xui32/2xui32/g' %t.llvm | not mlir-hlo-opt --hlo-to-cpu 2>&1 | FileCheck %s --check-prefix=LOWERED
// LOWERED: error: @main was lowered for (i32[4], f32[?]) -> (i32[4], f32[?]), but its hlo.signature is (tensor<2xui32>,

// Without the record of the lowered types, ranks and result shapes are still checked.
// DEFINE: %{forget} = sed 's/hlo.lowered_signature = "[^"]*",//' %t.llvm
// RUN: %{forget} | sed 's/(tensor<4xui32>, tensor<?xf32>) ->/(tensor<ui32>, tensor<?x1xf32>) ->/' \
// RUN:   | not hlo-run - 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: error: @main no longer has the type that its hlo.signature records
// RUN: %{forget} | sed 's/-> (tensor<4xui32>/-> (tensor<8xui32>/' \
// RUN:   | not hlo-run - --input=4xui32=1 --input=2xf32=1 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT: error: result 0 of @main is 4xui32, but its hlo.signature records 8xui32

// RUN: sed 's/signature = (tensor<4xui32>/signature = (tensor<4xi32>/' %t.hlo \
// RUN:   | not hlo-run - 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: sed 's/hlo.signature = /hlo.signature = 3, old = /' %t.linalg | not hlo-run - 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: @main has the type {{.*}}, but its hlo.signature is

// A shape that has become static is no conflict, and the types stay unsigned.
// RUN: hlo-run %t.linalg --specialize --input=4xui32=4294967295 --input=2xf32=1,2 \
// RUN:   --expect=4xui32=4294967294 --expect=2xf32=-1,-2

func.func @main(%x: tensor<4xui32>, %y: tensor<?xf32>) -> (tensor<4xui32>, tensor<?xf32>) {
  %sum = stablehlo.add %x, %x : tensor<4xui32>
  %negated = stablehlo.negate %y : tensor<?xf32>
  return %sum, %negated : tensor<4xui32>, tensor<?xf32>
}
