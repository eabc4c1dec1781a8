#include "passes/target/gpu_common/Backend.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/SourceMgr.h"

#include <csetjmp>
#include <mutex>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::device;

Backend::Backend(gpu::GPUModuleOp source, StringRef triple, StringRef chip,
                 StringRef features)
    : source(source), context(std::make_unique<llvm::LLVMContext>()) {
  // LLVM's own handler ends the process on an error.
  context->setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *errors) {
        if (info->getSeverity() != llvm::DS_Error)
          return;
        llvm::raw_string_ostream os(*static_cast<std::string *>(errors));
        llvm::DiagnosticPrinterRawOStream printer(os);
        info->print(printer);
        os << "\n";
      },
      &errors, /*RespectFilters=*/true);
  llvm::Triple parsed(triple);
  if (const auto *target = llvm::TargetRegistry::lookupTarget(parsed, errors))
    machine.reset(target->createTargetMachine(parsed, chip, features, {},
                                              llvm::Reloc::PIC_));
}

/// The op in `source` that became the intrinsic named in `message`.
static Operation *findIntrinsicUser(Operation *source, StringRef message) {
  StringRef name = message.split("%llvm.").second.split('\n').first;
  Operation *found = source;
  if (!name.empty())
    source->walk([&](Operation *op) {
      auto call = dyn_cast<LLVM::CallIntrinsicOp>(op);
      StringRef own = call ? call.getIntrin() : op->getName().getStringRef();
      if (found == source && own.ends_with(name.split('.').second))
        found = op;
    });
  return found;
}

LogicalResult Backend::takeErrors() {
  if (errors.empty())
    return success();
  std::string message = std::exchange(errors, "");
  return emitError(findIntrinsicUser(source, message)->getLoc())
         << "cannot compile for "
         << (machine ? machine->getTargetCPU() : "this target") << ": "
         << StringRef(message).trim();
}

namespace {
/// Turns LLVM's fatal errors on this thread into a jump, while any guard lives.
struct FatalErrorGuard {
  explicit FatalErrorGuard(std::string &errors) : errors(errors) {
    current = this;
    std::lock_guard lock(mutex);
    if (count++ == 0)
      llvm::install_fatal_error_handler(handle);
  }

  ~FatalErrorGuard() {
    current = nullptr;
    std::lock_guard lock(mutex);
    if (--count == 0)
      llvm::remove_fatal_error_handler();
  }

  static void handle(void *, const char *reason, bool) {
    if (!current) {
      llvm::errs() << "LLVM ERROR: " << reason << "\n";
      return;
    }
    current->errors += reason;
    std::longjmp(current->exit, 1);
  }

  std::string &errors;
  std::jmp_buf exit;
  static inline thread_local FatalErrorGuard *current = nullptr;
  static inline std::mutex mutex;
  static inline int count = 0;
};
} // namespace

LogicalResult Backend::runGuarded(function_ref<void()> body) {
  FatalErrorGuard guard(errors);
  if (setjmp(guard.exit) == 0) {
    body();
  } else {
    // The abandoned passes still point into these, so they are never freed.
    llvm::BuryPointer(std::move(module));
    llvm::BuryPointer(std::move(context));
  }
  return takeErrors();
}

void Backend::retarget(llvm::Module &other) {
  other.setTargetTriple(machine->getTargetTriple());
  other.setDataLayout(machine->createDataLayout());
}

/// Gives each function the debug scope without which its locations are dropped.
static void addLineTables(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  auto fileOf = [&](Location loc) {
    auto sourceLocation = loc->findInstanceOf<FileLineColLoc>();
    return LLVM::DIFileAttr::get(
        context,
        sourceLocation ? sourceLocation.getFilename().getValue() : "<unknown>",
        "");
  };
  auto newId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  auto unit = LLVM::DICompileUnitAttr::get(
      newId(), llvm::dwarf::DW_LANG_C, fileOf(module.getLoc()),
      StringAttr::get(context, "MLIR"), /*isOptimized=*/true,
      LLVM::DIEmissionKind::LineTablesOnly);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal() ||
        function.getLoc()
            ->findInstanceOf<FusedLocWith<LLVM::DISubprogramAttr>>())
      continue;
    LLVM::DIFileAttr file = fileOf(function.getLoc());
    auto scope = LLVM::DISubprogramAttr::get(
        context, newId(), unit, file, function.getNameAttr(), nullptr, file,
        /*line=*/0, /*scopeLine=*/0, LLVM::DISubprogramFlags::Definition,
        LLVM::DISubroutineTypeAttr::get(context, {}), {}, {});
    function.getBody().walk([&](Operation *op) {
      auto sourceLocation = op->getLoc()->findInstanceOf<FileLineColLoc>();
      Location loc = sourceLocation ? sourceLocation
                                    : FileLineColLoc::get(file.getName(), 0, 0);
      op->setLoc(FusedLoc::get(
          context, loc,
          LLVM::DILexicalBlockFileAttr::get(context, scope, fileOf(loc), 0)));
    });
    function->setLoc(FusedLoc::get(context, function.getLoc(), scope));
  }
}

LogicalResult Backend::translate(bool withLineTables) {
  if (failed(takeErrors()))
    return failure();
  // The translation, too, changes the ops that it is given.
  OwningOpRef<gpu::GPUModuleOp> copy = source.clone();
  if (withLineTables)
    addLineTables(*copy);
  module =
      translateModuleToLLVMIR(*copy, *context, getFileStem(source.getName()));
  if (!module)
    return source.emitOpError("does not translate to valid LLVM IR");
  retarget(*module);
  return success();
}

FailureOr<std::unique_ptr<llvm::Module>> Backend::read(StringRef path) {
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> result =
      llvm::getLazyIRFileModule(path, error, *context);
  if (!result) {
    Location loc = source.getLoc();
    if (error.getLineNo() > 0)
      loc = FileLineColLoc::get(source.getContext(), path, error.getLineNo(),
                                error.getColumnNo() + 1);
    return emitError(loc) << "cannot read '" << path
                          << "': " << error.getMessage();
  }
  const llvm::Triple &triple = result->getTargetTriple();
  if (!triple.empty() &&
      triple.getArch() != machine->getTargetTriple().getArch())
    return emitError(source.getLoc())
           << "'" << path << "' holds code for " << triple.str() << ", not "
           << machine->getTargetTriple().str();
  retarget(*result);
  return result;
}

LogicalResult Backend::load(StringRef path) {
  if (failed(takeErrors()))
    return failure();
  FailureOr<std::unique_ptr<llvm::Module>> loaded = read(path);
  if (failed(loaded))
    return failure();
  module = std::move(*loaded);
  if (llvm::Error error = module->materializeAll())
    errors = toString(std::move(error));
  return takeErrors();
}

LogicalResult Backend::link(ArrayRef<std::string> paths) {
  // A file may call into one that comes before it, so go round until none adds
  // a definition.
  auto countDefinitions = [&] {
    return llvm::count_if(
        module->global_values(),
        [](llvm::GlobalValue &value) { return !value.isDeclaration(); });
  };
  int64_t before;
  do {
    before = countDefinitions();
    for (StringRef path : paths) {
      FailureOr<std::unique_ptr<llvm::Module>> library = read(path);
      if (failed(library))
        return failure();
      llvm::Linker::linkModules(*module, std::move(*library),
                                llvm::Linker::LinkOnlyNeeded);
      if (failed(takeErrors()))
        return failure();
    }
  } while (paths.size() > 1 && countDefinitions() != before);
  return success();
}

const llvm::Function *Backend::findUndefined(StringRef prefix) const {
  for (const llvm::Function &function : *module)
    if (function.isDeclaration() && !function.use_empty() &&
        function.getName().starts_with(prefix))
      return &function;
  return nullptr;
}

void Backend::flushDenormals() {
  for (llvm::Function &function : *module)
    if (!function.isDeclaration())
      function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
}

LogicalResult Backend::checkDefined(ArrayRef<StringRef> providedByDriver) {
  LogicalResult result = success();
  for (llvm::GlobalValue &value : module->global_values()) {
    // An external array in workgroup memory is the launch's dynamic part.
    if (!value.isDeclaration() || value.use_empty() ||
        value.getName().starts_with("llvm.") || value.getAddressSpace() == 3 ||
        llvm::is_contained(providedByDriver, value.getName()))
      continue;
    auto uses = SymbolTable::getSymbolUses(
        StringAttr::get(source.getContext(), value.getName()),
        &source.getBodyRegion());
    Operation *user =
        uses && !uses->empty() ? uses->begin()->getUser() : source;
    result = emitError(user->getLoc())
             << "undefined symbol '" << value.getName()
             << "' in device code; define it, or add its file with link=";
  }
  return result;
}

static bool isKernel(const llvm::Function &function) {
  return function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL ||
         function.getCallingConv() == llvm::CallingConv::PTX_Kernel;
}

/// Kernels come from MLIR vectorized and scheduled, so they need cleaning up
/// rather than all of -O2, which takes several times as long.
static constexpr StringLiteral kPasses =
    "always-inline,globaldce,"
    "function(sroa,early-cse,simplifycfg,infer-address-spaces,"
    "instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),"
    "loop-unroll<O2>,sroa,early-cse<memssa>,infer-address-spaces,"
    "instcombine<no-verify-fixpoint>,simplifycfg),globaldce";

LogicalResult Backend::optimize(StringRef last) {
  for (llvm::Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", machine->getTargetCPU());
    function.addFnAttr("target-features", machine->getTargetFeatureString());
    if (isKernel(function))
      continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (!function.hasFnAttribute(llvm::Attribute::NoInline))
      function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  llvm::raw_string_ostream os(errors);
  if (llvm::verifyModule(*module, &os))
    return takeErrors();

  return runGuarded([&] {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager sccs;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine.get());
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(sccs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, sccs, modules);
    llvm::ModulePassManager passes;
    if (llvm::Error error = builder.parsePassPipeline(
            passes, (kPasses + (last.empty() ? "" : ",") + last).str()))
      errors = toString(std::move(error));
    else
      passes.run(*module, modules);
  });
}

FailureOr<std::string> Backend::emit(llvm::CodeGenFileType type) {
  SmallString<0> output;
  if (failed(runGuarded([&] {
        llvm::raw_svector_ostream os(output);
        llvm::legacy::PassManager passes;
        llvm::TargetLibraryInfoImpl libraries(machine->getTargetTriple());
        passes.add(new llvm::TargetLibraryInfoWrapperPass(libraries));
        machine->addPassesToEmitFile(passes, os, nullptr, type);
        passes.run(*module);
      })))
    return failure();
  return std::string(output);
}
