#include "passes/target/llvm/CodeGen.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "passes/target/llvm/Passes.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::hlo;

CpuOptions hlo::getCpuOptions(ModuleOp module) {
  CpuOptions options;
  if (auto triple = module->getAttrOfType<StringAttr>(
          LLVM::LLVMDialect::getTargetTripleAttrName()))
    options.triple = triple.str();
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!function.getTargetCpu())
      continue;
    options.cpu = *function.getTargetCpu();
    if (auto features = function.getTargetFeaturesAttr())
      options.features = features.getFeaturesString();
    break;
  }
  return options;
}

llvm::Error hlo::optimize(llvm::Module &module, llvm::TargetMachine &machine,
                          StringRef passes) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  splitLongFunctions(module);

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  llvm::ModulePassManager pm;
  if (llvm::Error error = builder.parsePassPipeline(pm, passes))
    return error;
  pm.run(module, modules);
  return llvm::Error::success();
}

namespace {
/// Leaves out the passes that take a third of the back end's time on unrolled
/// kernels, and make them no faster on a core that runs out of order.
struct BackEndPasses final : llvm::legacy::PassManager {
  void add(llvm::Pass *pass) override {
    const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass->getPassID());
    StringRef name = info ? info->getPassArgument() : "";
    if (llvm::is_contained({"loop-reduce", "canon-freeze", "post-RA-sched"},
                           name))
      delete pass;
    else
      PassManager::add(pass);
  }
};
} // namespace

llvm::Error hlo::emitMachineCode(llvm::Module &module,
                                 llvm::TargetMachine &machine,
                                 llvm::CodeGenFileType type,
                                 llvm::raw_pwrite_stream &os) {
  // Level 0 would choose GlobalISel or FastISel, which are no faster on vector
  // code than SelectionDAG, and less tested. The next call enables FastISel.
  machine.setGlobalISel(false);
  BackEndPasses pm;
  if (machine.addPassesToEmitFile(pm, os, /*DwoOut=*/nullptr, type))
    return llvm::createStringError("LLVM cannot write code for " +
                                   machine.getTargetTriple().str());
  machine.setFastISel(false);
  pm.run(module);
  return llvm::Error::success();
}

namespace {
struct DumpHostCodePass final
    : PassWrapper<DumpHostCodePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DumpHostCodePass)

  explicit DumpHostCodePass(StringRef directory) : directory(directory) {}

  StringRef getName() const override { return "DumpHostCode"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registerBuiltinDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
  }

  void runOnOperation() override {
    llvm::LLVMContext context;
    auto module = translateModuleToLLVMIR(getOperation(), context);
    if (!module)
      return signalPassFailure();
    if (llvm::Error error = dump(*module)) {
      emitError(getOperation().getLoc()) << toString(std::move(error));
      signalPassFailure();
    }
    markAllAnalysesPreserved();
  }

  llvm::Error dump(llvm::Module &module) {
    auto machine = createTargetMachine(getCpuOptions(getOperation()));
    if (!machine)
      return machine.takeError();
    if (std::error_code code = llvm::sys::fs::create_directories(directory))
      return llvm::createFileError(directory, code);
    if (llvm::Error error = optimize(module, **machine))
      return error;
    if (llvm::Error error =
            llvm::writeToOutput(directory + "/host.ll", [&](raw_ostream &os) {
              os << module;
              return llvm::Error::success();
            }))
      return error;
    return llvm::writeToOutput(directory + "/host.s", [&](raw_ostream &os) {
      llvm::buffer_ostream buffered(os);
      return emitMachineCode(module, **machine,
                             llvm::CodeGenFileType::AssemblyFile, buffered);
    });
  }

  std::string directory;
};
} // namespace

std::unique_ptr<Pass> hlo::createDumpHostCodePass(StringRef directory) {
  return std::make_unique<DumpHostCodePass>(directory);
}
