#include "dialects/hlo/Assembly.h"
#include "dialects/hlo/Dialect.h"
#include "dialects/lmhlo/LmhloOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::lmhlo;

#include "dialects/lmhlo/LmhloDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/lmhlo/LmhloAttrs.cpp.inc"

void LmhloDialect::initialize() {
  registerLmhloDialectOperations(this);
  addAttributes<CustomCallTargetArgMappingAttr>();
  addInterfaces<hlo::InlinerInterface>();
}

LogicalResult CaseOp::verify() {
  if (getBranches().empty())
    return emitOpError("needs at least one branch");
  return success();
}

void CustomCallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &buffer : getArgsMutable())
    effects.emplace_back(MemoryEffects::Read::get(), &buffer);
  for (OpOperand &buffer : getOutputMutable())
    effects.emplace_back(MemoryEffects::Write::get(), &buffer);
  if (getHasSideEffect())
    hlo::detail::getCallEffects(*this, /*hasSideEffect=*/true, effects);
}

LogicalResult CustomCallOp::verify() {
  CustomCallTargetArgMappingAttr mapping = getTargetArgMappingAttr();
  if (!mapping)
    return success();
  auto check = [&](StringRef what, size_t count, ArrayRef<int64_t> indices,
                   int64_t limit) -> LogicalResult {
    auto sorted = llvm::to_vector(indices);
    llvm::sort(sorted);
    if (indices.size() == count && llvm::unique(sorted) == sorted.end() &&
        llvm::all_of(indices, [&](int64_t p) { return p >= 0 && p < limit; }))
      return success();
    return emitOpError() << "needs " << count << " distinct places in [0, "
                         << limit << ") for its " << what << ", but has ["
                         << indices << "]";
  };
  return failure(
      failed(check("arguments", getArgs().size(), mapping.getArgsToTargetArgs(),
                   mapping.getNumArgs())) ||
      failed(check("results", getOutput().size(),
                   mapping.getResultsToTargetResults(),
                   mapping.getNumResults())));
}
