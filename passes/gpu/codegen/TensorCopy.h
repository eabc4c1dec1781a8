// Copies slices of a contraction's operand with NVIDIA's TMA.

#ifndef HLO_PASSES_GPU_CODEGEN_TENSORCOPY_H
#define HLO_PASSES_GPU_CODEGEN_TENSORCOPY_H

#include "passes/gpu/codegen/SharedSlice.h"
#include "passes/gpu/codegen/Tiles.h"
#include "passes/gpu/schedule/Operands.h"

namespace mlir::hlo::simt {

/// Values out of the operand's bounds arrive as zeros. Those of type f32 are
/// rounded to TF32.
class TensorCopy {
public:
  /// Has the host encode a descriptor whose box is one panel of `slice`, as an
  /// argument of the kernel.
  TensorCopy(KernelBuilder &k, const StridedOperand &operand,
             const SharedSlice &slice);

  /// One thread calls it. The copy counts the slice's bytes at the mbarrier
  /// that `barrier` points to.
  void start(KernelEmitter &emitter, const Tile &outer, const Tile &depth,
             Value buffer, const SharedSlice &slice, Value barrier) const;

private:
  KernelBuilder &k;
  StridedOperand operand;
  Value tensorMap;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_TENSORCOPY_H
