// RUN: mlir-hlo-opt %s --disc-ral-inject-execution-context -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: hlo-run %t.mlir --function=main --input=3xf16=1,-2,3 --input=2xui4=15,1 --expect=2xui4=15,1 --expect=3xf16=-1,2,-3
// RUN: hlo-run %t.mlir --function=main --input=3xf16=1,-2,3 --input=2xui4=15,1 --expect=2xui4=15,1 --expect=3xf16=-1,2,-3 \
// RUN:   --target=rocdl-emu --chip=gfx942
// RUN: mlir-hlo-opt %s --disc-ral-inject-execution-context=entry-func-name=other -o %t.other.mlir
// RUN: FileCheck %s --check-prefix=OTHER < %t.other.mlir
// RUN: hlo-run %t.other.mlir --function=other --input=f32=3 --expect=f32=3
// RUN: not mlir-hlo-opt %s --disc-ral-inject-execution-context=entry-func-name=none 2>&1 | FileCheck %s --check-prefix=NONE

// NONE: error: the module defines no function 'none'

//      CHECK: func @main(%[[CONTEXT:.+]]: !disc_ral.context) {
//      CHECK:   %[[X:.+]] = {{.*}}disc_ral.recv_input{{.*}}%[[CONTEXT]], %c0
//      CHECK:   %[[TAG:.+]] = {{.*}}disc_ral.recv_input{{.*}}%[[CONTEXT]], %c1
//      CHECK:   disc_ral.send_output{{.*}}%[[CONTEXT]], %c0{{.*}}, %[[TAG]]
//      CHECK:   disc_ral.send_output{{.*}}%[[CONTEXT]], %c1
// CHECK-NEXT:   return{{$}}
//      OTHER: func @main(%arg0: memref
func.func @main(%x: memref<?xf16>, %tag: memref<2xui4>) -> (memref<2xui4>, memref<?xf16>) {
  "lmhlo.negate"(%x, %x) : (memref<?xf16>, memref<?xf16>) -> ()
  return %tag, %x : memref<2xui4>, memref<?xf16>
}

// OTHER: func @other(%arg0: !disc_ral.context)
// OTHER:   bufferization.to_tensor
func.func @other(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
