// The `scf.forall` loops over tiles that users' scripts create.

#ifndef HLO_PASSES_SUPPORT_TILES_H
#define HLO_PASSES_SUPPORT_TILES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace mlir::hlo {
/// On a `func.call` whose first two operands are a range of iterations: the
/// CPU's threads may each call the function with a part of that range.
constexpr llvm::StringLiteral kOnThreadsAttrName = "hlo.on_threads";
/// On the function that such a call names.
constexpr llvm::StringLiteral kTileFunctionAttrName = "hlo.tile_function";
/// On a nest in a `scf.forall`: the subgroups that a warp mapping asked for.
constexpr llvm::StringLiteral kSubgroupCountAttrName = "hlo.subgroup_count";
/// On a `scf.forall` whose iterations share a temporary, and so must run in
/// order.
constexpr llvm::StringLiteral kSequentialAttrName = "hlo.sequential";

/// Whether `op` runs once for each tile of a `scf.forall`.
inline bool isInTile(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  return op->getParentOfType<scf::ForallOp>() ||
         (function && function->hasAttr(kTileFunctionAttrName));
}

template <typename... Mappings>
bool isMappedTo(scf::ForallOp forall) {
  ArrayAttr mapping = forall.getMappingAttr();
  return mapping && llvm::any_of(mapping, llvm::IsaPred<Mappings...>);
}

inline bool isMappedToThreads(scf::ForallOp forall) {
  return isMappedTo<gpu::GPUThreadMappingAttr, gpu::GPULaneMappingAttr>(forall);
}

/// Whether `op` is in a `scf.forall` that is mapped to a GPU's threads.
inline bool isRunByOneThread(Operation *op) {
  auto forall = op->getParentOfType<scf::ForallOp>();
  return forall && (isMappedToThreads(forall) || isRunByOneThread(forall));
}

/// The largest value that `size` can have, if that is a known constant.
inline std::optional<int64_t> findUpperBound(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return constant;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, size, /*stopCondition=*/nullptr,
      /*closedUB=*/true);
}
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_TILES_H
