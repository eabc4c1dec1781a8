// Copies a slice of a contraction's operand to shared memory.

#ifndef HLO_PASSES_GPU_CODEGEN_SLICECOPY_H
#define HLO_PASSES_GPU_CODEGEN_SLICECOPY_H

#include "passes/gpu/codegen/SharedSlice.h"
#include "passes/gpu/codegen/Tiles.h"
#include "passes/gpu/schedule/Operands.h"

namespace mlir::hlo::simt {

struct SliceCopyOptions {
  /// The threads that share the copy, and this one's index among them. With 0,
  /// they are those of the workgroup.
  int64_t threadCount = 0;
  IndexExpr thread = 0;
  bool usesBufferLoads = false;
};

/// One thread's part of the copy. Rows past the end of `outer` repeat another,
/// and their sums are dropped. Past the end of `depth`, values are zero.
class SliceCopy {
public:
  /// Emits only the loads of `operand`, so that nothing waits for them yet. It
  /// is contiguous along `depth` if `isDepthMinor`, in vectors of `width`.
  SliceCopy(KernelEmitter &emitter, Value operand, bool isDepthMinor,
            int64_t width, const SharedSlice &slice, const Tile &outer,
            const Tile &depth, const SliceCopyOptions &options = {});

  /// Computes the operand and stores it. With `isAsync`, vectors that are only
  /// loaded become asynchronous copies instead, which the caller commits and
  /// waits for.
  void store(Value buffer, bool isAsync);

private:
  /// Adjacent values of the operand. Those of a GuardedLoad take no branch and
  /// have `load`; any others have `points`.
  struct Vector {
    std::optional<KernelEmitter> points;
    Value load;
    /// Where `load` reads, if it is one access that can be asynchronous.
    Value source, address;
    /// Unless this is null or holds, the values stand for zeros.
    Value isValid;
  };
  /// What a thread copies at once: one vector, or several that it transposes.
  struct Patch {
    /// Of the first value, in the tile's terms and in the slice's.
    IndexExpr outerOffset, depthOffset, line, first;
    std::vector<Vector> vectors = {};
  };

  bool isTransposing() const { return isDepthMinor != slice.isDepthMinor; }
  Patch locatePatch(const IndexExpr &index) const;
  Value materializeSourceAddress(const IndexExpr &address) const;
  std::optional<Vector> startGuardedLoad(KernelEmitter &emitter,
                                         const GuardedLoad &guarded,
                                         const Tile &outer, const Patch &patch,
                                         int64_t index);
  Values computeVector(Vector &vector, Type type);
  void storePatch(Patch &patch, Value buffer, bool isAsync);

  KernelBuilder &k;
  Value operand;
  bool isDepthMinor;
  int64_t width, vectorsPerPatch = 1;
  SharedSlice slice;
  const Tile &depth;
  bool usesBufferLoads;
  std::vector<Patch> patches;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_SLICECOPY_H
