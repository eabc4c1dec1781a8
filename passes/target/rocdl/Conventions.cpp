#include "passes/target/rocdl/Conventions.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

MLIR_DEFINE_EXPLICIT_TYPE_ID(mlir::hlo::rocdl::HsacoDialect)

static constexpr StringLiteral kCountsAttr = "hsaco.kernel_arguments";

static std::string getKey(gpu::LaunchFuncOp launch) {
  return (launch.getKernelModuleName().getValue() +
          "::" + launch.getKernelName().getValue())
      .str();
}

/// Visits the launches of the kernels of `module`, and not of those in it.
static WalkResult
walkLaunches(Operation *module,
             function_ref<WalkResult(gpu::LaunchFuncOp)> visit) {
  return module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != module && op->hasTrait<OpTrait::SymbolTable>())
      return WalkResult::skip();
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    return launch ? visit(launch) : WalkResult::advance();
  });
}

LogicalResult rocdl::checkArgumentCount(gpu::LaunchFuncOp launch,
                                        int64_t count) {
  int64_t bare = launch.getNumKernelOperands(), unpacked = bare;
  for (Type type : launch.getKernelOperands().getTypes())
    if (auto buffer = dyn_cast<BaseMemRefType>(type))
      unpacked += buffer.hasRank() ? 2 + 2 * buffer.getRank() : 1;
  if (count == bare || count == unpacked)
    return success();
  return launch.emitOpError()
         << "passes " << bare << " arguments, but @"
         << launch.getKernelName().getValue() << " takes " << count
         << "; lower the host and the kernel with the same calling convention";
}

void rocdl::recordArgumentCounts(ModuleOp module) {
  Builder b(module);
  auto known = module->getAttrOfType<DictionaryAttr>(kCountsAttr);
  llvm::StringMap<Attribute> counts;
  SymbolTableCollection symbols;
  walkLaunches(module, [&](gpu::LaunchFuncOp launch) {
    if (llvm::none_of(launch.getKernelOperands().getTypes(),
                      llvm::IsaPred<BaseMemRefType>))
      return WalkResult::advance();
    std::string key = getKey(launch);
    auto home = symbols.lookupSymbolIn<gpu::GPUModuleOp>(
        module, launch.getKernelModuleName());
    auto kernel = home ? symbols.lookupSymbolIn<LLVM::LLVMFuncOp>(
                             home, launch.getKernelName())
                       : nullptr;
    if (kernel)
      counts[key] = b.getI64IntegerAttr(kernel.getNumArguments());
    else if (known && known.contains(key))
      counts[key] = known.get(key);
    return WalkResult::advance();
  });
  SmallVector<NamedAttribute> entries;
  for (const auto &[key, count] : counts)
    entries.push_back(b.getNamedAttr(key, count));
  if (entries.empty())
    module->removeAttr(kCountsAttr);
  else
    module->setAttr(kCountsAttr, b.getDictionaryAttr(entries));
}

HsacoDialect::HsacoDialect(MLIRContext *context)
    : Dialect(getDialectNamespace(), context, TypeID::get<HsacoDialect>()) {}

LogicalResult HsacoDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  auto counts = dyn_cast<DictionaryAttr>(attribute.getValue());
  if (attribute.getName() != kCountsAttr || !counts)
    return op->emitError() << "the only hsaco attribute is the dictionary "
                           << kCountsAttr;
  WalkResult result = walkLaunches(op, [&](gpu::LaunchFuncOp launch) {
    // The launch itself has not been verified yet.
    if (!launch.getKernelAttr())
      return WalkResult::advance();
    auto count = counts.getAs<IntegerAttr>(getKey(launch));
    return count ? WalkResult(checkArgumentCount(
                       launch, count.getValue().getLimitedValue(INT32_MAX)))
                 : WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
