// The mbarriers by which producer threads hand slices to consumer threads.

#ifndef HLO_PASSES_GPU_CODEGEN_SLICERING_H
#define HLO_PASSES_GPU_CODEGEN_SLICERING_H

#include "passes/gpu/codegen/KernelBuilder.h"

namespace mlir::hlo::simt {

/// Each of `stages` slots has a barrier that completes a phase when the slot is
/// full, and one that does when it is empty again.
///
/// Each thread has a position, which counts slices modulo twice the stages, and
/// so gives both the slot and the parity of its phase.
class SliceRing {
public:
  enum Barrier { Full, Empty };

  /// All threads of the workgroup must call it. Each count is of the arrivals
  /// that complete a phase.
  SliceRing(KernelBuilder &k, int64_t stages, int64_t fullCount,
            int64_t emptyCount);

  /// A position, from and to the i32 that a loop carries.
  IndexExpr getPosition(Value carried) const {
    return k.withRange(carried, 2 * stages);
  }
  Value getNextPosition(const IndexExpr &position) const;

  /// `position` may be negative: only its slot counts.
  Value getPointer(Barrier barrier, const IndexExpr &position) const;
  void arrive(Barrier barrier, const IndexExpr &position) const;
  /// Arrives, and has the phase also wait for TMA to write `bytes`.
  void arriveAndExpect(const IndexExpr &position, int64_t bytes) const;
  /// Every slot is empty at first.
  void wait(Barrier barrier, const IndexExpr &position) const;

private:
  KernelBuilder &k;
  int64_t stages;
  Value barriers;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_SLICERING_H
