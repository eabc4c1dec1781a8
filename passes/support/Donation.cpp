#include "passes/support/Donation.h"

using namespace mlir;

static bool isDonor(func::FuncOp function, unsigned index) {
  auto isDonor = function.getArgAttrOfType<BoolAttr>(index, "jax.buffer_donor");
  return (isDonor && isDonor.getValue()) ||
         function.getArgAttr(index, hlo::kAliasingOutputAttrName);
}

void hlo::markDonatedArguments(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic() || function.isExternal() ||
        function->hasAttr(kDonatedAttrName))
      continue;
    SmallVector<int64_t> indices;
    SmallVector<Type> leaves;
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
      if (isa<RankedTensorType>(type) && isDonor(function, index))
        indices.push_back(leaves.size());
      if (auto tuple = dyn_cast<TupleType>(type))
        tuple.getFlattenedTypes(leaves);
      else
        leaves.push_back(type);
    }
    if (!indices.empty() && function.symbolKnownUseEmpty(module))
      function->setAttr(kDonatedAttrName,
                        DenseI64ArrayAttr::get(module.getContext(), indices));
  }
}

ArrayRef<int64_t> hlo::getDonatedArguments(Operation *function) {
  auto indices = function->getAttrOfType<DenseI64ArrayAttr>(kDonatedAttrName);
  return indices ? indices.asArrayRef() : ArrayRef<int64_t>();
}
