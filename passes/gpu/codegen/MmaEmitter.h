// The fragment layouts of matrix instructions, and their ops.

#ifndef HLO_PASSES_GPU_CODEGEN_MMAEMITTER_H
#define HLO_PASSES_GPU_CODEGEN_MMAEMITTER_H

#include "passes/gpu/codegen/SharedSlice.h"
#include "passes/gpu/schedule/MmaIntrinsic.h"

namespace mlir::hlo::simt {

class MmaEmitter {
public:
  MmaEmitter(KernelBuilder &k, const MmaIntrinsic &intrinsic)
      : k(k), b(k.b), intrinsic(intrinsic),
        lane(k.getThread().mod(intrinsic.lanes)) {}

  /// The row and the column, in its block, of this lane's `element`th result.
  std::array<IndexExpr, 2> getResultPosition(const IndexExpr &element) const;

  /// This lane's part of a block of results: zeros, and its elements.
  Value createZeros() const;
  Values unpackResults(Value block) const;

  /// The operand of each of the instructions that take `length` values for each
  /// lane, from `first` on along the summed dimension. `origin` is the block's
  /// first row if `side` is 0, and otherwise its first column.
  SmallVector<Values> loadFragments(Value buffer, const SharedSlice &slice,
                                    unsigned side, const IndexExpr &origin,
                                    const IndexExpr &first,
                                    int64_t length) const;
  /// Keeps the back end from moving loads down to their uses.
  void pinEarlierLoads() const;
  Value createMultiplyAdd(ValueRange lhs, ValueRange rhs, Value block) const;

private:
  SmallVector<Values> loadMatrices(Value buffer, const SharedSlice &slice,
                                   unsigned side, const IndexExpr &origin,
                                   const IndexExpr &first, int64_t depth) const;
  Value pack(ArrayRef<Value> elements) const;
  Value createTensorCoreOp(ValueRange lhs, ValueRange rhs, Value block) const;

  KernelBuilder &k;
  ImplicitLocOpBuilder &b;
  const MmaIntrinsic &intrinsic;
  IndexExpr lane;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_MMAEMITTER_H
