// The emulator reports each wait, fence or arrival that an edit removes from a kernel.

// DEFINE: %{run} = hlo-run - --target=nvvm-emu --chip=sm_90a --input=64x160xf16=1 --input=160x20xf16=2 2>&1
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_90a compile-to=kernels' > %t.mlir
// RUN: %{run} < %t.mlir | FileCheck %s
// CHECK: 64x20xf32={{\[*}}320

// RUN: sed '/nvvm.fence.proxy/d' %t.mlir | not %{run} | FileCheck %s --check-prefix=PROXY
// PROXY: missing fence: a wgmma reads LDS with no fence.proxy.async since the write

// RUN: sed '/nvvm.cp.async.wait.group 1/s/1/2/' %t.mlir | not %{run} | FileCheck %s --check-prefix=COPY
// COPY: {{LDS race|missing fence}}

// RUN: sed '/nvvm.wgmma.wait.group.sync.aligned 1/s/aligned 1/aligned 2/' %t.mlir | not %{run} | FileCheck %s --check-prefix=OPERAND
// OPERAND: LDS race: write of {{.*}} with no {{wait for the wgmma that reads it|barrier since another thread.s read}}

// RUN: sed 's/wgmma.wait_group.sync.aligned 0/wgmma.wait_group.sync.aligned 1/' %t.mlir | not %{run} | FileCheck %s --check-prefix=RESULT
// RESULT: missing wait: use of the accumulators of a wgmma with no wait for its group

// RUN: sed -E 's/nvvm.mbarrier.try_wait .*/arith.constant true/' %t.mlir | not %{run} | FileCheck %s --check-prefix=WAIT
// WAIT: {{LDS race|unwritten LDS|more arrivals at an mbarrier}}

// RUN: sed '/nvvm.cp.async.bulk.tensor/d' %t.mlir | not %{run} | FileCheck %s --check-prefix=DEADLOCK
// DEADLOCK: deadlock: all warps wait

// RUN: sed '/gpu.barrier/d' %t.mlir | not %{run} | FileCheck %s --check-prefix=INIT
// INIT: {{use of an mbarrier that no thread has initialized|LDS race: read of an mbarrier}}

// TMA copies the lhs, and cp.async the rhs, whose rows are aligned to 8 bytes.
func.func @main(%a: tensor<64x160xf16>, %b: tensor<160x20xf16>) -> tensor<64x20xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [64, 32, 16], stages = 4, instruction = "wgmma.f16"}}
    : (tensor<64x160xf16>, tensor<160x20xf16>) -> tensor<64x20xf32>
  return %c : tensor<64x20xf32>
}
