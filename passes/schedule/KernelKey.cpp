#include "passes/schedule/KernelKey.h"

#include "mlir/IR/Matchers.h"
#include "passes/support/Tiles.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

ArrayAttr hlo::getKernelStructure(kernel::LaunchOp launch) {
  Builder b(launch.getContext());
  SmallVector<Attribute> parts;
  // The data flow, with each value as the index of its first appearance.
  SmallVector<int32_t> flow;
  DenseMap<Value, int32_t> indices;
  auto addValue = [&](Value value) {
    auto [entry, isNew] = indices.try_emplace(value, indices.size());
    flow.push_back(entry->second);
    if (!isNew)
      return;
    parts.push_back(TypeAttr::get(value.getType()));
    Attribute constant;
    if (matchPattern(value, m_Constant(&constant)))
      parts.push_back(isa<ShapedType>(value.getType()) ? b.getUnitAttr()
                                                       : constant);
  };
  launch->walk<WalkOrder::PreOrder>([&](Operation *op) {
    // Folding moves constants in and out of regions.
    if (op->hasTrait<OpTrait::ConstantLike>())
      return;
    parts.push_back(op->getName().getIdentifier());
    if (op != launch)
      parts.push_back(op->getAttrDictionary());
    llvm::for_each(op->getOperands(), addValue);
    llvm::for_each(op->getResults(), addValue);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), addValue);
    flow.push_back(op->getNextNode() ? -1 : -2);
  });
  parts.push_back(b.getDenseI32ArrayAttr(flow));
  // Fewer threads run a launch in a tile, so it has other schedules.
  if (isInTile(launch))
    parts.push_back(b.getBoolAttr(isRunByOneThread(launch)));
  return b.getArrayAttr(parts);
}

static std::string hashText(Attribute attribute) {
  return llvm::formatv("{0:x-16}",
                       llvm::xxh3_64bits(llvm::to_string(attribute)));
}

std::string hlo::getKernelKey(kernel::LaunchOp launch) {
  return hashText(getKernelStructure(launch));
}

std::string hlo::getTargetKey(kernel::TargetAttr target) {
  return (target.getKind() + "-" + hashText(target.getProperties())).str();
}
