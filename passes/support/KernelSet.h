// A set of kernels in which no two compute the same.

#ifndef HLO_PASSES_SUPPORT_KERNELSET_H
#define HLO_PASSES_SUPPORT_KERNELSET_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::hlo {

/// Compares functions by their bodies, whatever their names and locations.
template <typename FunctionOp>
struct KernelEquivalence : DenseMapInfo<FunctionOp> {
  using Base = DenseMapInfo<FunctionOp>;

  static unsigned getHashValue(FunctionOp function) {
    llvm::hash_code hash(0);
    function.getBody().walk([&](Operation *op) {
      hash = llvm::hash_combine(hash,
                                OperationEquivalence::computeHash(
                                    op, OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::IgnoreLocations));
    });
    return hash;
  }

  static bool isEqual(FunctionOp lhs, FunctionOp rhs) {
    for (FunctionOp special : {Base::getEmptyKey(), Base::getTombstoneKey()})
      if (lhs == rhs || lhs == special || rhs == special)
        return lhs == rhs;
    return OperationEquivalence::isRegionEquivalentTo(
        &lhs.getBody(), &rhs.getBody(), OperationEquivalence::IgnoreLocations);
  }
};

template <typename FunctionOp>
using KernelSet = DenseSet<FunctionOp, KernelEquivalence<FunctionOp>>;

} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_KERNELSET_H
