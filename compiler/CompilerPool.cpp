#include "compiler/CompilerPool.h"

#include "compiler/Serialization.h"
#include "compiler/TinyProgram.h"
#include "llvm/Support/BuryPointer.h"

#include <unistd.h>

using namespace mlir;
using namespace mlir::hlo;

/// A context frees no type, attribute or source. It is replaced when it has
/// reached either limit, which amortizes the cost of a new one.
static constexpr unsigned kMaxCompileCount = 128;
static constexpr uint64_t kMaxRetainedBytes = 8 << 20;
static constexpr size_t kMaxIdleCompilerCount = 8;

struct CompilerPool::Entry {
  std::string pipelineOptions;
  std::unique_ptr<Compiler> compiler;
  unsigned compileCount = 0;
  /// An estimate: the size of the sources, and of the code and its constants.
  uint64_t retainedBytes = 0;
  pid_t processId = getpid();
};

CompilerPool::CompilerPool(CompileOptions options)
    : options(std::move(options)) {}

CompilerPool::~CompilerPool() { abandonInheritedEntries(); }

/// A forked child has none of a context's threads, so it can neither use nor
/// destroy one.
void CompilerPool::abandonInheritedEntries() {
  if (idleEntries.empty() || idleEntries.front()->processId == getpid())
    return;
  for (std::unique_ptr<Entry> &entry : std::exchange(idleEntries, {}))
    llvm::BuryPointer(std::move(entry));
}

llvm::Expected<std::unique_ptr<CompilerPool::Entry>>
CompilerPool::acquire(StringRef pipelineOptions) {
  {
    std::lock_guard lock(mutex);
    abandonInheritedEntries();
    for (auto idle = idleEntries.end(); idle != idleEntries.begin();) {
      if ((*--idle)->pipelineOptions != pipelineOptions)
        continue;
      std::unique_ptr<Entry> entry = std::move(*idle);
      idleEntries.erase(idle);
      return entry;
    }
  }
  auto entry = std::make_unique<Entry>();
  entry->pipelineOptions = pipelineOptions;
  CompileOptions combined = options;
  combined.pipelineOptions += " " + entry->pipelineOptions;
  if (llvm::Error error = Compiler::create(combined).moveInto(entry->compiler))
    return error;
  return entry;
}

void CompilerPool::release(std::unique_ptr<Entry> entry) {
  if (entry->compileCount >= kMaxCompileCount ||
      entry->retainedBytes >= kMaxRetainedBytes)
    return;
  // Destroyed after the lock is released.
  std::unique_ptr<Entry> evicted;
  std::lock_guard lock(mutex);
  idleEntries.push_back(std::move(entry));
  if (idleEntries.size() > kMaxIdleCompilerCount) {
    evicted = std::move(idleEntries.front());
    idleEntries.erase(idleEntries.begin());
  }
}

static CompilerPool::ExecutableOrError
compileRequest(Compiler &compiler, const CompileRequest &request,
               const CompileOptions &options, uint64_t &retainedBytes) {
  retainedBytes += request.source.size();
  auto module = compiler.parse(
      llvm::MemoryBuffer::getMemBufferCopy(request.source, request.sourceName));
  if (!module)
    return module.takeError();
  if (request.prepare)
    if (llvm::Error error =
            compiler.diagnose([&] { return request.prepare(**module); }))
      return error;
  if (request.findExecutable)
    if (auto executable = request.findExecutable())
      return executable;
  std::string entry;
  if (llvm::Error error =
          Compiler::findEntry(**module, request.entry).moveInto(entry))
    return error;
  // A pipeline option may add work that the source does not show.
  bool isTiny = options.pipelineOptions.empty() &&
                request.pipelineOptions.empty() &&
                isTinyProgram(**module, entry);
  compiler.setCodeGenOptions(isTiny ? getTinyProgramOptions()
                                    : options.codeGen);
  auto functions = compiler.compile(**module, entry, ConstantStorage::Copied);
  if (!functions)
    return functions.takeError();
  auto executable = functions->front().getExecutable();
  retainedBytes += executable->getMemoryUsage().codeBytes;
  return executable;
}

CompilerPool::ExecutableOrError
CompilerPool::compile(const CompileRequest &request) {
  std::unique_ptr<Entry> entry;
  if (llvm::Error error = acquire(request.pipelineOptions).moveInto(entry))
    return error;
  ++entry->compileCount;
  ExecutableOrError executable =
      compileRequest(*entry->compiler, request, options, entry->retainedBytes);
  release(std::move(entry));
  return executable;
}

CompilerPool::ExecutableOrError
CompilerPool::deserialize(StringRef bytes) const {
  return deserializeExecutable(bytes, options);
}
