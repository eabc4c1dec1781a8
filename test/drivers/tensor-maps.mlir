// A Hopper GPU gets code for sm_90a, and the driver encodes a tensor map for each operand.

// RUN: env LD_LIBRARY_PATH=%build/test/stand-in hlo-run %s --input=100x72xbf16=1 --input=72x96xbf16=1 --target=cuda 2>&1 > /dev/null \
// RUN:   | FileCheck %s --implicit-check-not=INVALID

// The type and the swizzle; then for each dimension its extent, stride, box and step.
// CHECK-DAG: cuTensorMapEncodeTiled 1 3, 72 0 64 1, 100 144 128 1
// CHECK-DAG: cuTensorMapEncodeTiled 1 2, 96 0 32 1, 72 192 64 1
// CHECK-DAG: cuModuleLoadDataEx .target sm_90a
// CHECK: cuFuncSetAttribute 8 87040
func.func @main(%a: tensor<100x72xbf16>, %b: tensor<72x96xbf16>) -> tensor<100x96xbf16> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [128, 96, 64], stages = 3, threads = 256, instruction = "wgmma.bf16"}}
    : (tensor<100x72xbf16>, tensor<72x96xbf16>) -> tensor<100x96xbf16>
  return %c : tensor<100x96xbf16>
}
