#include "compiler/Compiler.h"

#include "compiler/CpuCheck.h"
#include "compiler/Files.h"
#include "compiler/Jit.h"
#include "compiler/Source.h"
#include "dialects/Registration.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "passes/pipelines/Registration.h"
#include "passes/pipelines/Stages.h"
#include "passes/support/Donation.h"
#include "passes/support/Spelling.h"
#include "passes/target/rocdl/Registration.h"
#include "llvm/Support/ThreadPool.h"

#include <mutex>

using namespace mlir;
using namespace mlir::hlo;

void hlo::registerEveryPass() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerAllPasses();
    removeShortHelpFlag();
    hlo::registerPasses();
    rocdl::registerPasses();
  });
}

void hlo::registerEverything(DialectRegistry &registry) {
  registerEveryPass();
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  hlo::registerDialects(registry);
  hlo::registerExtensions(registry);
  rocdl::registerExtensions(registry);
}

void hlo::printError(llvm::Error error, raw_ostream &os) {
  llvm::handleAllErrors(std::move(error), [&](const llvm::ErrorInfoBase &each) {
    os << (each.isA<DiagnosticsError>() ? "" : "error: ") << each.message()
       << "\n";
  });
}

Compiler::Compiler(const CompileOptions &options)
    : options(options), passes(&context, ModuleOp::getOperationName()) {
  sources.push_back(std::make_shared<llvm::SourceMgr>());
}

llvm::Expected<std::unique_ptr<Compiler>>
Compiler::create(const CompileOptions &options) {
  std::unique_ptr<Compiler> compiler(new Compiler(options));
  if (llvm::Error error = compiler->setUp())
    return error;
  return compiler;
}

llvm::Error Compiler::setUp() {
  static std::once_flag once;
  if (context.isMultithreadingEnabled() && context.getNumThreads() > 1)
    std::call_once(once, [&] { context.getThreadPool().async(warmUpBackEnd); });
  DialectRegistry registry;
  registerEverything(registry);
  for (const std::string &path : options.dialectPlugins) {
    llvm::Expected<DialectPlugin> plugin = DialectPlugin::load(path);
    if (!plugin)
      return plugin.takeError();
    plugin->registerDialectRegistryCallbacks(registry);
  }
  for (const std::string &path : options.passPlugins) {
    llvm::Expected<PassPlugin> plugin = PassPlugin::load(path);
    if (!plugin)
      return plugin.takeError();
    plugin->registerPassRegistryCallbacks();
  }
  if (llvm::Error error = Target::create(options).moveInto(target))
    return error;

  target->adjustSettings(options.pipeline);
  if (llvm::Error error =
          buildTargetPipeline(passes, target->getPipeline(), options.pipeline,
                              StringRef(options.pipelineOptions).trim()))
    return error;
  passes.enableVerifier(options.verifyEachPass);
  passes.getDependentDialects(registry);

  context.printOpOnDiagnostic(false);
  context.appendDialectRegistry(registry);
  DialectRegistry needed;
  passes.getDependentDialects(needed);
  for (StringRef name : needed.getDialectNames())
    context.getOrLoadDialect(name);
  return llvm::Error::success();
}

void Compiler::enableTiming(TimingManager &manager) {
  timing = manager.getRootScope();
  passes.enableTiming(timing);
}

/// Quotes the source line, unless a large constant has made it too long.
static void printDiagnostic(const llvm::SMDiagnostic &diagnostic,
                            void *stream) {
  auto &os = *static_cast<raw_ostream *>(stream);
  if (diagnostic.getLineContents().size() <= 400)
    return diagnostic.print(nullptr, os);
  llvm::SMDiagnostic(llvm::formatv("{0}:{1}:{2}", diagnostic.getFilename(),
                                   diagnostic.getLineNo(),
                                   diagnostic.getColumnNo() + 1)
                         .str(),
                     diagnostic.getKind(), diagnostic.getMessage())
      .print(nullptr, os);
}

llvm::Error Compiler::diagnose(function_ref<LogicalResult()> action) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::SourceMgr &source = *sources.back();
  source.setDiagHandler(printDiagnostic, static_cast<raw_ostream *>(&os));
  SourceMgrDiagnosticHandler handler(source, &context, os);
  if (failed(action()))
    return text.empty()
               ? makeError("the compiler failed and gave no reason")
               : llvm::make_error<DiagnosticsError>(StringRef(text).rtrim());
  llvm::errs() << text;
  return llvm::Error::success();
}

llvm::Expected<OwningOpRef<ModuleOp>> Compiler::load(StringRef path) {
  auto buffer = readFile(path);
  if (!buffer)
    return buffer.takeError();
  return parse(std::move(*buffer));
}

llvm::Expected<OwningOpRef<ModuleOp>>
Compiler::parse(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  TimingScope scope = timing.nest("Parse");
  buffer = normalizeEncoding(std::move(buffer));
  // The context makes its own copy of most constants.
  PageDropper dropper(*buffer);
  if (llvm::Error error = checkSource(*buffer))
    return error;
  llvm::MemoryBuffer &file = *buffer;
  sources.push_back(std::make_shared<llvm::SourceMgr>());
  sources.back()->AddNewSourceBuffer(std::move(buffer), llvm::SMLoc());
  OwningOpRef<ModuleOp> module;
  if (llvm::Error error = diagnose([&] {
        module = parseSource(sources.back(), context);
        return success(bool(module));
      }))
    return explainParseError(std::move(error), file.getBuffer());
  return module;
}

static bool isPublic(FunctionOpInterface function) {
  auto lowered = dyn_cast<LLVM::LLVMFuncOp>(*function);
  return function.isPublic() &&
         (!lowered || lowered.getLinkage() == LLVM::Linkage::External);
}

llvm::Expected<std::string> Compiler::findEntry(ModuleOp module,
                                                StringRef name) {
  SmallVector<StringRef> defined, exported;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (function.isExternal())
      continue;
    defined.push_back(function.getName());
    if (isPublic(function))
      exported.push_back(function.getName());
  }
  StringRef expected = name.empty() ? "main" : name;
  if (llvm::is_contained(defined, expected))
    return expected.str();
  if (!name.empty())
    return makeError(describeUnknownName("function", name, defined));
  if (exported.size() == 1)
    return exported.front().str();
  if (exported.empty())
    return makeError("the program has no public function");
  return makeError("the program has no @main; choose one of ",
                   llvm::join(exported, ", "), " with --function");
}

/// Kernels that are lowered for an AMD chip stay so, whatever the options say.
static llvm::Error checkChip(ModuleOp module, StringRef requested) {
  SmallVector<StringRef> chips;
  AttrTypeWalker walker;
  walker.addWalk([&](ROCDL::ROCDLTargetAttr target) {
    chips.push_back(target.getChip());
  });
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (ArrayAttr targets = kernels.getTargetsAttr())
      walker.walk(targets);
  for (auto binary : module.getOps<gpu::BinaryOp>())
    for (auto object : binary.getObjects().getAsRange<gpu::ObjectAttr>())
      walker.walk(object.getTarget());
  if (!requested.starts_with("gfx") || chips.empty() ||
      llvm::any_of(llvm::split(requested, ','), [&](StringRef chip) {
        return llvm::is_contained(chips, chip);
      }))
    return llvm::Error::success();
  return makeError("the kernels were lowered for ", llvm::join(chips, ", "),
                   ", but the chip is ", requested,
                   "; choose that chip, or start from the 'linalg' stage or "
                   "earlier");
}

llvm::Expected<SmallVector<Function>>
Compiler::lower(ModuleOp module, ArrayRef<std::string> entries) {
  if (llvm::Error error = checkChip(module, options.chip))
    return error;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (llvm::is_contained(entries, function.getName()))
      function.setPublic();
    else
      function.setPrivate();
  }
  markDonatedArguments(module);
  if (llvm::Error error = diagnose([&] { return passes.run(module); }))
    return error;

  SmallVector<Function> functions;
  SymbolTable symbols(module);
  for (const std::string &name : entries) {
    auto op = symbols.lookup<LLVM::LLVMFuncOp>(name);
    if (!op)
      return makeError("@", name,
                       " was not lowered to the LLVM dialect; to "
                       "stop at a stage, use mlir-hlo-opt");
    if (llvm::Error error =
            Function::describe(op).moveInto(functions.emplace_back()))
      return error;
  }
  return functions;
}

llvm::Expected<ObjectCode> Compiler::generateCode(ModuleOp lowered) {
  TimingScope scope = timing.nest("Generate code");
  FailureOr<ObjectCode> code;
  if (llvm::Error error = diagnose([&]() -> LogicalResult {
        return code = compileToObjects(lowered, options.codeGen);
      }))
    return error;
  return std::move(*code);
}

llvm::Expected<SmallVector<Function>>
Compiler::compile(ModuleOp module, ArrayRef<std::string> entries,
                  ConstantStorage constantStorage) {
  SmallVector<Function> functions;
  if (llvm::Error error = lower(module, entries).moveInto(functions))
    return error;
  CodeRequirements requirements{options.target, target->getChips().str(),
                                getCpuOptions(module)};
  if (llvm::Error error = checkRunsHere(requirements.cpu))
    return error;
  MaybeDevice device = target->getDevice();
  if (!device)
    return device.takeError();
  llvm::Expected<ObjectCode> code = generateCode(module);
  if (!code)
    return code.takeError();

  TimingScope scope = timing.nest("Link");
  auto jit = Jit::create(std::move(*code), options, std::move(requirements),
                         constantStorage == ConstantStorage::Shared ? storage
                                                                    : nullptr);
  if (!jit)
    return jit.takeError();
  auto stream = std::make_shared<hlo_runtime::Stream>(*device);
  for (Function &function : functions) {
    auto executable = (*jit)->createExecutable(function.getRuntimeSignature(),
                                               target->getDeviceKind());
    if (!executable)
      return executable.takeError();
    function.bind(std::move(*executable), stream);
  }
  return functions;
}
