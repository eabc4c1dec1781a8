#include "compiler/Jit.h"

#include "compiler/Array.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <dlfcn.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::hlo;
namespace orc = llvm::orc;

static orc::ExecutorSymbolDef getSymbolDefinition(const void *address) {
  return {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
}

/// An `hlo_fail` inside `function` becomes the error.
static llvm::Error callGuarded(void (*function)()) {
  auto call = [](void *function) { reinterpret_cast<void (*)()>(function)(); };
  if (const char *message = hlo_guard(call, reinterpret_cast<void *>(function)))
    return makeError(message);
  return llvm::Error::success();
}

namespace {
/// Names each function in the file that Linux perf reads.
struct PerfMapWriter final : orc::LinkGraphLinkingLayer::Plugin {
  void modifyPassConfig(orc::MaterializationResponsibility &,
                        llvm::jitlink::LinkGraph &,
                        llvm::jitlink::PassConfiguration &config) override {
    // Nothing refers to a local function by its name.
    config.PrePrunePasses.push_back(llvm::jitlink::markAllSymbolsLive);
    config.PostFixupPasses.push_back([](llvm::jitlink::LinkGraph &graph) {
      std::string path = llvm::formatv("/tmp/perf-{0}.map", getpid());
      std::error_code code;
      llvm::raw_fd_ostream os(path, code, llvm::sys::fs::OF_Append);
      if (code)
        return llvm::createFileError(path, code);
      for (llvm::jitlink::Symbol *symbol : graph.defined_symbols())
        if (symbol->isCallable() && symbol->hasName())
          os << llvm::formatv(
              "{0:x-} {1:x-} {2}\n", symbol->getAddress().getValue(),
              symbol->getSize(), (*symbol->getName()).split('\n').first);
      return llvm::Error(llvm::Error::success());
    });
  }
  llvm::Error notifyFailed(orc::MaterializationResponsibility &) override {
    return llvm::Error::success();
  }
  llvm::Error notifyRemovingResources(orc::JITDylib &,
                                      orc::ResourceKey) override {
    return llvm::Error::success();
  }
  void notifyTransferringResources(orc::JITDylib &, orc::ResourceKey,
                                   orc::ResourceKey) override {}
};

/// Defines the `symbols` of the options when the code refers to them.
struct UserSymbolGenerator final : orc::DefinitionGenerator {
  explicit UserSymbolGenerator(const CompileOptions &options)
      : symbols(options.symbols) {}

  llvm::Error tryToGenerate(orc::LookupState &, orc::LookupKind,
                            orc::JITDylib &library, orc::JITDylibLookupFlags,
                            const orc::SymbolLookupSet &names) override {
    orc::SymbolMap definitions;
    for (const auto &[name, flags] : names) {
      for (const auto &[pattern, address] : symbols) {
        StringRef prefix = pattern;
        if (prefix.consume_back("*") ? (*name).starts_with(prefix)
                                     : *name == pattern)
          definitions.try_emplace(name, getSymbolDefinition(address));
      }
    }
    if (definitions.empty())
      return llvm::Error::success();
    return library.define(orc::absoluteSymbols(std::move(definitions)));
  }

  decltype(CompileOptions::symbols) symbols;
};
} // namespace

Jit::Jit(ObjectCode code, CodeRequirements requirements,
         std::shared_ptr<const void> constantOwner)
    : code(std::move(code)), requirements(std::move(requirements)),
      constantOwner(std::move(constantOwner)) {}

Jit::~Jit() {
  if (destructor)
    consumeError(callGuarded(destructor));
  if (session)
    consumeError(session->endSession());
}

llvm::Expected<std::shared_ptr<Jit>>
Jit::create(ObjectCode code, const CompileOptions &options,
            CodeRequirements requirements,
            std::shared_ptr<const void> constantOwner) {
  if (code.constants.empty())
    constantOwner.reset();
  std::shared_ptr<Jit> jit(new Jit(std::move(code), std::move(requirements),
                                   std::move(constantOwner)));
  if (llvm::Error error = jit->createSession(options))
    return error;
  if (llvm::Error error = jit->link())
    return error;
  return jit;
}

/// An LLJIT would create two target machines, which linking does not need.
llvm::Error Jit::createSession(const CompileOptions &options) {
  auto process = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process)
    return process.takeError();
  session = std::make_unique<orc::ExecutionSession>(std::move(*process));
  session->setErrorReporter([this](llvm::Error error) {
    llvm::handleAllErrors(
        std::move(error),
        [&](const orc::SymbolsNotFound &missing) {
          for (const orc::SymbolStringPtr &name : missing.getSymbols())
            linkErrors += ("the program calls '" + *name +
                           "', which nothing defines; give its library to "
                           "--shared-libs\n")
                              .str();
        },
        [&](const llvm::ErrorInfoBase &other) {
          linkErrors += other.message() + "\n";
        });
  });
  linker = std::make_unique<orc::ObjectLinkingLayer>(*session);
  if (options.writesPerfMap)
    linker->addPlugin(std::make_shared<PerfMapWriter>());
  library = &session->createBareJITDylib("main");
  library->addGenerator(std::make_unique<UserSymbolGenerator>(options));

  // The runtime is opened by name: in Python, it is not in the global scope.
  static const char *const runtimePath = [] {
    Dl_info runtime;
    dladdr(reinterpret_cast<void *>(&hlo_take_peak_bytes), &runtime);
    return runtime.dli_fname;
  }();
  SmallVector<const char *> paths;
  for (const std::string &path : options.sharedLibraries)
    paths.push_back(path.c_str());
  // Null stands for the process.
  paths.append({runtimePath, nullptr});
  for (const char *path : paths) {
    auto symbols = orc::DynamicLibrarySearchGenerator::Load(path, 0);
    if (!symbols)
      return symbols.takeError();
    library->addGenerator(std::move(*symbols));
  }
  return llvm::Error::success();
}

llvm::Error Jit::defineConstant(LargeConstant &constant) {
  if (!constantOwner || constant.bytes.size() != constant.size ||
      !llvm::isAddrAligned(constant.alignment, constant.bytes.data())) {
    int64_t shape[] = {
        static_cast<int64_t>(constant.size + constant.alignment.value())};
    auto copy =
        hlo_runtime::Buffer::allocate(hlo_runtime::Device::getHost(), 1, shape);
    if (!copy)
      return makeError("out of memory: a constant takes ", constant.size,
                       " bytes");
    constantCopies.push_back(*copy);
    char *data = reinterpret_cast<char *>(
        llvm::alignAddr(copy->getData(), constant.alignment));
    llvm::copy(constant.bytes, data);
    for (size_t filled = constant.bytes.size(); filled < constant.size;
         filled *= 2)
      std::copy_n(data, std::min(filled, constant.size - filled),
                  data + filled);
    constant.bytes = {data, constant.bytes.size()};
  }
  return library->define(
      orc::absoluteSymbols({{session->intern(constant.symbol),
                             getSymbolDefinition(constant.bytes.data())}}));
}

llvm::Error Jit::link() {
  for (LargeConstant &constant : code.constants)
    if (llvm::Error error = defineConstant(constant))
      return error;
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : code.objects)
    if (llvm::Error error = linker->add(
            *library, llvm::MemoryBuffer::getMemBuffer(
                          *object, /*RequiresNullTerminator=*/false)))
      return error;

  // Both are found first, so that nothing is constructed and not destroyed.
  void *construct = nullptr, *destroy = nullptr;
  if (code.hasConstructor)
    if (llvm::Error error = lookup(kConstructor).moveInto(construct))
      return error;
  if (code.hasDestructor)
    if (llvm::Error error = lookup(kDestructor).moveInto(destroy))
      return error;
  if (construct)
    if (llvm::Error error =
            callGuarded(reinterpret_cast<void (*)()>(construct)))
      return error;
  destructor = reinterpret_cast<void (*)()>(destroy);
  return llvm::Error::success();
}

llvm::Expected<void *> Jit::lookup(StringRef symbol) {
  llvm::Expected<orc::ExecutorSymbolDef> definition =
      session->lookup({{library, orc::JITDylibLookupFlags::MatchAllSymbols}},
                      session->intern(symbol));
  if (definition)
    return definition->getAddress().toPtr<void *>();
  if (linkErrors.empty())
    return definition.takeError();
  consumeError(definition.takeError());
  return makeError(StringRef(linkErrors).rtrim());
}

llvm::Expected<std::shared_ptr<hlo_runtime::Executable>>
Jit::createExecutable(hlo_runtime::Signature signature,
                      hlo_runtime::DeviceKind deviceKind) {
  llvm::Expected<void *> address =
      lookup((kCallerPrefix + signature.name).str());
  if (!address)
    return address.takeError();
  return std::make_shared<hlo_runtime::Executable>(
      std::move(signature), deviceKind,
      reinterpret_cast<hlo_runtime::Executable::EntryPoint>(*address),
      shared_from_this());
}

hlo_runtime::Expected<std::string>
Jit::serialize(const hlo_runtime::Signature &signature) const {
  llvm::Expected<std::string> bytes =
      serializeExecutable(requirements, signature, code);
  if (!bytes)
    return hlo_runtime::createError(toString(bytes.takeError()));
  return std::move(*bytes);
}

uint64_t Jit::getByteCount() const {
  uint64_t bytes = 0;
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : code.objects)
    bytes += object->getBufferSize();
  for (const LargeConstant &constant : code.constants)
    bytes += constant.size;
  return bytes;
}
