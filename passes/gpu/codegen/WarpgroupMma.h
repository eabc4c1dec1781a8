// Hopper's asynchronous matrix instructions, `wgmma`.

#ifndef HLO_PASSES_GPU_CODEGEN_WARPGROUPMMA_H
#define HLO_PASSES_GPU_CODEGEN_WARPGROUPMMA_H

#include "passes/gpu/codegen/SharedSlice.h"
#include "passes/gpu/schedule/MmaIntrinsic.h"

namespace mlir::hlo::simt {

/// All 128 threads of a warpgroup must run each of these together. The order
/// is: `fence`, `multiplyAdd`s, `commit`, and `wait` before any other use of
/// the accumulators or any write to the operands.
///
/// Accumulators are scalars: for each block of 8 columns, the four that
/// MmaEmitter::getResultPosition locates.
class WarpgroupMma {
public:
  /// Aligns the kernel's shared memory for the swizzles.
  WarpgroupMma(KernelBuilder &k, const MmaIntrinsic &intrinsic);

  struct Operand {
    Value descriptor;
    bool isTransposed = false;
    /// In the place of a descriptor for the lhs: four i32, which hold the 16
    /// rows of this warp as they would for an `mma.sync`.
    Values registers = {};
  };

  /// The rows or columns from `origin` on, at `depth` and the values that one
  /// instruction takes after it. `slice` is cut into panels, and starts at a
  /// multiple of 1024 bytes. `origin` is a multiple of 8; if the slice is not
  /// depth-minor, of its panel length.
  Operand describe(Value buffer, const SharedSlice &slice,
                   const IndexExpr &origin, int64_t depth) const;

  Values multiplyAdd(const Operand &lhs, const Operand &rhs,
                     ValueRange accumulators) const;
  /// Orders earlier writes of registers before the next instructions. Returns
  /// `registers`, whose writes the compiler then cannot move past the fence.
  Values fence(ValueRange registers = {}) const;
  void commit() const;
  /// Waits until at most `pendingCount` groups run. Returns `accumulators`,
  /// whose uses the compiler then cannot move before the wait.
  Values wait(int64_t pendingCount, ValueRange accumulators = {}) const;

private:
  Values createAsm(const Twine &text, ValueRange updated,
                   ValueRange inputs = {}) const;

  KernelBuilder &k;
  const MmaIntrinsic &intrinsic;
};

/// Lets a `wgmma` read what this thread has written to shared memory, by stores
/// or by `cp.async` that it has waited for. A barrier must follow.
void fenceAsyncProxy(KernelBuilder &k);
/// The address of the `index`th element of a `buffer` in shared memory, as i64.
Value getSharedAddress(KernelBuilder &k, Value buffer, const IndexExpr &index);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_WARPGROUPMMA_H
