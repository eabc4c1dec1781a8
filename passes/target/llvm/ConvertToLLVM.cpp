// The one dialect conversion that host code goes through.

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "passes/support/Signature.h"
#include "passes/target/llvm/Passes.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "passes/target/llvm/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// Frameworks annotate arguments and results in dialects that LLVM's
/// translation warns of, and that mlir-runner cannot parse.
DictionaryAttr keepLLVMAttributes(Attribute attributes) {
  return DictionaryAttr::get(
      attributes.getContext(),
      llvm::filter_to_vector(cast<DictionaryAttr>(attributes), [](auto named) {
        return named.getName().strref().starts_with("llvm.");
      }));
}

/// Lets a chain of calls, which may be endless, end in an error.
void checkStack(func::FuncOp function, SymbolTable &symbols) {
  OpBuilder b(function);
  auto check = symbols.lookup<func::FuncOp>("hlo_check_stack");
  if (!check) {
    check = func::FuncOp::create(function.getLoc(), "hlo_check_stack",
                                 b.getFunctionType({}, {}));
    check.setPrivate();
    symbols.insert(check);
  }
  b.setInsertionPointToStart(&function.front());
  func::CallOp::create(b, function.getLoc(), check);
}

void prepareBody(func::FuncOp function, SymbolTable &symbols) {
  constexpr uint64_t kRuntimeAlignment = 64;
  bool goesDeeper = false;
  function.walk([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      goesDeeper |= callee && !callee.isExternal();
    } else if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
      if (alloc.getAlignment() <= kRuntimeAlignment)
        alloc.removeAlignmentAttr();
    }
  });
  if (goesDeeper)
    checkStack(function, symbols);
}

void prepareSignature(func::FuncOp function) {
  if (ArrayAttr all = function.getArgAttrsAttr())
    function.setAllArgAttrs(llvm::map_to_vector(all, keepLLVMAttributes));
  if (ArrayAttr all = function.getResAttrsAttr())
    function.setAllResultAttrs(llvm::map_to_vector(all, keepLLVMAttributes));
  if (function.isPrivate() && !function.isExternal())
    function->setAttr(
        "llvm.linkage",
        LLVM::LinkageAttr::get(function.getContext(), LLVM::Linkage::Internal));
}

LowerToLLVMOptions getLoweringOptions(MLIRContext *context,
                                      const llvm::DataLayout &layout) {
  LowerToLLVMOptions options(context);
  options.dataLayout = layout;
  options.useGenericFunctions = true;
  return options;
}

/// The patterns and what they point to, which a pass keeps between its runs.
class HostConversion {
public:
  HostConversion(MLIRContext *context, const llvm::DataLayout &layout,
                 const ExtraLLVMPatterns &extraPatterns)
      : converter(context, getLoweringOptions(context, layout)) {
    RewritePatternSet set(context);
    arith::populateArithToLLVMConversionPatterns(converter, set);
    cf::populateControlFlowToLLVMConversionPatterns(converter, set);
    index::populateIndexToLLVMConversionPatterns(converter, set);
    ub::populateUBToLLVMConversionPatterns(converter, set);
    populateComplexToLLVMConversionPatterns(converter, set);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, set, &*tables);
    populateFuncToLLVMConversionPatterns(converter, set, &*tables);
    populateMathToLLVMConversionPatterns(converter, set);
    populateVectorToLLVMConversionPatterns(converter, set);
    if (extraPatterns)
      extraPatterns(converter, set);
    patterns = std::move(set);
  }

  LogicalResult apply(ModuleOp module) {
    // Drops the tables of the previous module; the address stays the same.
    tables.emplace();
    LLVMConversionTarget target(*module.getContext());
    target.addLegalOp<gpu::GPUModuleOp>();
    target.markOpRecursivelyLegal<gpu::GPUModuleOp>();
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
    return applyPartialConversion(module, target, patterns, config);
  }

private:
  LLVMTypeConverter converter;
  std::optional<SymbolTableCollection> tables{std::in_place};
  FrozenRewritePatternSet patterns;
};

struct ConvertToLLVMPass final
    : hlo::impl::ConvertToLLVMPassBase<ConvertToLLVMPass> {
  using Base::Base;
  /// A copy may run on another thread, so it builds a conversion of its own.
  ConvertToLLVMPass(const ConvertToLLVMPass &other)
      : Base(other), extraPatterns(other.extraPatterns) {}

  void runOnOperation() override {
    ModuleOp module = getOperation();
    CpuOptions cpuOptions{/*fastPaths=*/true, triple, cpu, features};
    auto machine = createTargetMachine(cpuOptions);
    if (!machine) {
      emitError(module.getLoc()) << toString(machine.takeError());
      return signalPassFailure();
    }

    if (failed(reconcileSignatures(module)))
      return signalPassFailure();
    recordSignatures(module);
    recordLoweredSignatures(module);

    SymbolTable symbols(module);
    for (auto function : module.getOps<func::FuncOp>()) {
      prepareSignature(function);
      prepareBody(function, symbols);
    }
    if (failed(lowerAsserts(module)) ||
        failed(convert((*machine)->createDataLayout())))
      return signalPassFailure();

    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    if (hasX86Features(**machine, "+avx512f"))
      fenceMaskedLoads(module);
    moveBFloatsAsBits(module);

    // Code that names no CPU is compiled for the one that runs it.
    if (!cpuOptions.isHost())
      recordCpu(**machine);
  }

  LogicalResult convert(const llvm::DataLayout &layout) {
    if (!conversion)
      conversion.emplace(&getContext(), layout, extraPatterns);
    return conversion->apply(getOperation());
  }

  void recordCpu(const llvm::TargetMachine &machine) {
    MLIRContext *context = &getContext();
    getOperation()->setAttr(
        LLVM::LLVMDialect::getTargetTripleAttrName(),
        StringAttr::get(context, machine.getTargetTriple().str()));
    StringRef featureList = machine.getTargetFeatureString();
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>()) {
      if (function.isExternal())
        continue;
      function.setTargetCpu(machine.getTargetCPU());
      if (!featureList.empty())
        function.setTargetFeaturesAttr(
            LLVM::TargetFeaturesAttr::get(context, featureList));
    }
  }

  ExtraLLVMPatterns extraPatterns;
  std::optional<HostConversion> conversion;
};
} // namespace

std::unique_ptr<Pass>
hlo::createConvertToLLVMPass(const CpuOptions &options,
                             ExtraLLVMPatterns extraPatterns) {
  auto pass = std::make_unique<ConvertToLLVMPass>(
      ConvertToLLVMPassOptions{options.triple, options.cpu, options.features});
  pass->extraPatterns = std::move(extraPatterns);
  return pass;
}
