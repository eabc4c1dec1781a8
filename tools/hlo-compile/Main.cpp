// hlo-compile: compiles a program to a shared library and a C header.

#include "compiler/CommandLine.h"
#include "compiler/Compiler.h"
#include "compiler/Files.h"
#include "tools/hlo-compile/CInterface.h"
#include "tools/hlo-compile/Link.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
namespace cl = llvm::cl;

namespace {
using Text = Flag<std::string>;

cl::opt<std::string> path(cl::Positional, cl::Required, cl::desc("FILE"));
Text output("o", "The shared library to write", cl::Required);
Text header("header", "Default: the library's path, ending in .h");
Text prefix("prefix", "Starts each C name; default: the library's name");
Flags functions("function", "Default: main, or the only public function");
Text triple("triple", "Another architecture, such as aarch64-linux-gnu");
Text cpu("cpu", "LLVM's name of the CPU; default: this machine's");
Text features("features", "Changes to the CPU's features, as in -avx512f");
CompileFlags compileFlags;

cl::extrahelp example(R"(
EXAMPLE:

  hlo-compile model.mlir -o model.so --cpu=x86-64-v3
  cc main.c ./model.so -Wl,-rpath,'$ORIGIN'
)");
} // namespace

static Error chooseEntries(ModuleOp module, SmallVector<std::string> &entries) {
  entries = functions.empty() ? SmallVector<std::string>{""} : functions.get();
  for (std::string &name : entries)
    if (Error error = Compiler::findEntry(module, name).moveInto(name))
      return error;
  return Error::success();
}

static std::string getHeaderPath() {
  SmallString<128> headerPath(header.empty() ? output : header);
  if (header.empty())
    llvm::sys::path::replace_extension(headerPath, "h");
  return headerPath.str().str();
}

static Error checkOutputPaths() {
  if (getHeaderPath() == output)
    return makeError("the library and the header are both '", output, "'");
  SmallVector<std::string> inputs = compileFlags.getInputFiles();
  inputs.push_back(path);
  return checkOutputsAreNotInputs({output.getValue(), getHeaderPath()}, inputs);
}

static Error write(const llvm::MemoryBuffer &library, StringRef headerText) {
  OutputFiles files;
  if (Error error = files.add(
          output, [&](raw_ostream &os) { os << library.getBuffer(); }))
    return error;
  if (Error error = files.add(getHeaderPath(),
                              [&](raw_ostream &os) { os << headerText; }))
    return error;
  return files.commit();
}

static Error compile(Linker &linker, std::string &headerText) {
  llvm::Expected<CompileOptions> options = compileFlags.get();
  if (!options)
    return options.takeError();
  if (StringRef(options->target).ends_with("-emu"))
    return makeError("the emulator is a part of hlo-run; for a GPU, use "
                     "--target=hip or --target=cuda");
  options->isAheadOfTime = true;
  options->pipeline.triple = triple;
  options->pipeline.cpu = cpu;
  options->pipeline.features = features;

  DefaultTimingManager timing;
  auto compiler = Compiler::create(*options);
  if (!compiler)
    return compiler.takeError();
  if (Error error = applyDebuggingFlags(**compiler, timing))
    return error;
  if (Error error = compileFlags.remarks.apply(**compiler))
    return error;
  auto module = (*compiler)->load(path);
  if (!module)
    return module.takeError();
  SmallVector<std::string> entries;
  if (Error error = chooseEntries(**module, entries))
    return error;
  SmallVector<Function> lowered;
  if (Error error = (*compiler)->lower(**module, entries).moveInto(lowered))
    return error;

  StringRef stem = llvm::sys::path::filename(output).split('.').first;
  if (stem.size() > 3)
    stem.consume_front("lib");
  CInterface interface(prefix.empty() ? stem : StringRef(prefix),
                       (*compiler)->getTarget().getDeviceKind());
  for (const Function &function : lowered)
    if (Error error = interface.add(function))
      return error;

  CpuOptions machine = getCpuOptions(**module);
  llvm::Expected<ObjectCode> code = (*compiler)->generateCode(**module);
  if (!code)
    return code.takeError();
  llvm::LLVMContext context;
  llvm::Module entryPoints("interface", context);
  llvm::Expected<RequiredCpu> required = getRequiredCpu(machine);
  if (!required)
    return required.takeError();
  interface.define(entryPoints, *code, *required);
  // They only check the CPU and pass on their parameters, of which there may be
  // thousands.
  if (Error error = emitObject(entryPoints, getBaselineCpu(machine),
                               {"globaldce", llvm::CodeGenOptLevel::None})
                        .moveInto(code->objects.emplace_back()))
    return error;
  llvm::raw_string_ostream os(headerText);
  interface.writeHeader(os);
  return linker.prepare(*code,
                        {llvm::sys::path::filename(output).str(),
                         interface.getExportedNames(), options->sharedLibraries,
                         machine.hasHostArchitecture()});
}

static Error compileAndLink() {
  if (Error error = checkOutputPaths())
    return error;
  Linker linker;
  std::string headerText;
  // The constants leave memory before the linker maps them twice.
  if (Error error = compile(linker, headerText))
    return error;
  auto library = linker.link();
  return library ? write(**library, headerText) : library.takeError();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  parseCommandLine(
      argc, argv,
      "Compiles an HLO program to a shared library and a C header\n");
  return reportStatus(compileAndLink());
}
