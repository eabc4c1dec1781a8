#include "passes/linalg/TargetVariants.h"

#include "mlir/Transforms/RegionUtils.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Reducer.h"
#include "passes/linalg/Sort.h"
#include "passes/support/RuntimeCall.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

static bool mayHaveVariants(Operation *op) {
  auto reduce = dyn_cast<mhlo::ReduceOp>(op);
  auto call = dyn_cast<mhlo::CustomCallOp>(op);
  return (reduce ? !Reducer::isPlain(reduce.getBody())
          : call ? call.getCallTargetName().starts_with("lapack_")
                 : isa<mhlo::FftOp, mhlo::SortOp, mhlo::TopKOp>(op)) &&
         !op->use_empty() && canCallRuntime(op);
}

/// Whether a function gets a copy of the producer of `value` instead of an
/// argument, because the fast paths look at that producer.
static bool isRematerialized(Value value) {
  Operation *producer = value.getDefiningOp();
  return isa_and_present<mhlo::ConstantOp, mhlo::IotaOp>(producer) &&
         !isAnnotated(producer);
}

namespace {
/// An op, and the slices of it if only a prefix of a sort is used.
class Outline {
public:
  explicit Outline(Operation *op) : ops{op} {
    auto sort = dyn_cast<mhlo::SortOp>(op);
    if (sort && getUsedPrefix(sort))
      llvm::append_range(ops, op->getUsers());
    for (Operation *producer : ArrayRef(ops).drop_front(ops.size() > 1))
      for (Value result : producer->getResults())
        if (!result.use_empty())
          results.push_back(result);
  }

  void cloneInto(ModuleOp cpuModule, ModuleOp gpuModule) {
    cpuVariant = createFunction(cpuModule);
    gpuVariant = createFunction(gpuModule);
  }

  bool hasRewrittenVariant() const {
    return !hasOriginalOp(cpuVariant) || !hasOriginalOp(gpuVariant);
  }

  void replaceWithCall(SymbolTable &symbols) {
    Operation *op = ops.front();
    for (auto [function, suffix] :
         {std::pair(cpuVariant, "_cpu"), std::pair(gpuVariant, "_gpu")}) {
      function->remove();
      function.setName((op->getName().stripDialect() + suffix).str());
      function.setNoInline(true);
      symbols.insert(function);
    }
    cpuVariant->setAttr(kGpuVariantAttrName, SymbolRefAttr::get(gpuVariant));
    SetVector<Value> inputs = findInputs();
    OpBuilder b(op);
    auto call = func::CallOp::create(
        b, op->getLoc(), cpuVariant,
        llvm::filter_to_vector(inputs, std::not_fn(isRematerialized)));
    for (auto [old, value] : llvm::zip_equal(results, call.getResults()))
      old.replaceAllUsesWith(value);
    for (Operation *outlined : llvm::reverse(ops))
      outlined->erase();
    for (Value input : inputs)
      if (input.use_empty() && isRematerialized(input))
        input.getDefiningOp()->erase();
  }

private:
  /// Not kept, since another outline may replace them by results of its call.
  SetVector<Value> findInputs() const {
    SetVector<Value> inputs(llvm::from_range, ops.front()->getOperands());
    getUsedValuesDefinedAbove(ops.front()->getRegions(), inputs);
    return inputs;
  }

  func::FuncOp createFunction(ModuleOp module) const {
    Location loc = ops.front()->getLoc();
    auto b = OpBuilder::atBlockEnd(module.getBody());
    // The name only has to be unique until the function moves.
    auto function = func::FuncOp::create(
        b, loc, "variant_" + llvm::utohexstr(uintptr_t(ops.front())),
        b.getFunctionType({}, {}));
    function.setPrivate();
    Block *body = function.addEntryBlock();
    b.setInsertionPointToStart(body);
    IRMapping mapping;
    for (Value input : findInputs()) {
      if (isRematerialized(input))
        b.clone(*input.getDefiningOp(), mapping);
      else
        mapping.map(input, body->addArgument(input.getType(), loc));
    }
    for (Operation *op : ops)
      b.clone(*op, mapping);
    auto exit = func::ReturnOp::create(
        b, loc, llvm::map_to_vector(results, [&](Value result) {
          return mapping.lookup(result);
        }));
    function.setType(
        b.getFunctionType(body->getArgumentTypes(), exit.getOperandTypes()));
    return function;
  }

  bool hasOriginalOp(func::FuncOp function) const {
    return llvm::any_of(function.front(), [&](Operation &op) {
      return op.getName() == ops.front()->getName();
    });
  }

  SmallVector<Operation *> ops;
  SmallVector<Value> results;
  func::FuncOp cpuVariant, gpuVariant;
};

struct OutlineTargetVariants final
    : PassWrapper<OutlineTargetVariants, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OutlineTargetVariants)

  StringRef getName() const override { return "OutlineTargetVariants"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    cpuPasses.getDependentDialects(registry);
    gpuPasses.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::vector<Outline> outlines;
    for (auto function : module.getOps<func::FuncOp>())
      function.walk([&](Operation *op) {
        if (mayHaveVariants(op))
          outlines.emplace_back(op);
      });
    if (outlines.empty())
      return;

    SymbolTable symbols(module);
    auto b = OpBuilder::atBlockEnd(module.getBody());
    OwningOpRef<ModuleOp> cpuModule = ModuleOp::create(b, module.getLoc());
    OwningOpRef<ModuleOp> gpuModule = ModuleOp::create(b, module.getLoc());
    for (Outline &outline : outlines)
      outline.cloneInto(*cpuModule, *gpuModule);
    if (failed(runPipeline(cpuPasses, *cpuModule)) ||
        failed(runPipeline(gpuPasses, *gpuModule)))
      return signalPassFailure();
    for (auto callee :
         llvm::make_early_inc_range(cpuModule->getOps<func::FuncOp>())) {
      if (callee.isExternal() && !symbols.lookup(callee.getName())) {
        callee->remove();
        symbols.insert(callee, module.getBody()->begin());
      }
    }
    for (Outline &outline : outlines)
      if (outline.hasRewrittenVariant())
        outline.replaceWithCall(symbols);
  }

  OpPassManager cpuPasses{ModuleOp::getOperationName()};
  OpPassManager gpuPasses{ModuleOp::getOperationName()};
};
} // namespace

void hlo::addTargetVariantOutlining(
    OpPassManager &pm, function_ref<void(OpPassManager &)> buildCpu,
    function_ref<void(OpPassManager &)> buildGpu) {
  auto pass = std::make_unique<OutlineTargetVariants>();
  addPassesKeepingAttributes(pass->cpuPasses, buildCpu);
  addPassesKeepingAttributes(pass->gpuPasses, buildGpu);
  pm.addPass(std::move(pass));
}
