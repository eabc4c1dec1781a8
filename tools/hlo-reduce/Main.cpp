// hlo-reduce: shrinks a program for as long as a command still fails on it.

#include "compiler/CommandLine.h"
#include "compiler/Files.h"
#include "tools/hlo-reduce/Reducer.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
namespace cl = llvm::cl;

namespace {
cl::opt<std::string> path(cl::Positional, cl::Required, cl::desc("FILE"));
cl::list<std::string> command(cl::Positional, cl::OneOrMore,
                              cl::desc("-- COMMAND"));
Flag<std::string> output("o", "Where the result goes", cl::init("-"));
Flag<std::string> match("match", "Text that the failing command must print");
Flag<unsigned> timeout("timeout", "Seconds before the command counts as hung",
                       cl::init(60));

cl::extrahelp example(R"(
COMMAND gets each candidate's path as its last argument. A candidate is kept if
COMMAND ends as it did on FILE: with the same status, by a signal, or hung.

EXAMPLE:

  hlo-reduce big.mlir -o small.mlir --match=differ -- hlo-run --baseline-options=fast-paths=false --atol=1e-3
)");

/// Runs the user's command on modules.
class Judge {
public:
  Error setUp() {
    auto found = llvm::sys::findProgramByName(command.front());
    if (!found || !llvm::sys::fs::can_execute(*found))
      return makeError("cannot find the command '", command.front(), "'");
    program = *found;
    for (std::optional<TemporaryFile> *file : {&candidateFile, &logFile}) {
      auto created = TemporaryFile::create("hlo-reduce-%%%%%%%%.mlir");
      if (!created)
        return created.takeError();
      file->emplace(std::move(*created));
    }
    return Error::success();
  }

  /// How the command ended, or 0 if it did not print the text of --match.
  int run(ModuleOp module) {
    StringRef candidate = candidateFile->getPath(), log = logFile->getPath();
    OutputFiles files;
    if (llvm::errorToBool(
            files.add(candidate, [&](raw_ostream &os) { module.print(os); })) ||
        llvm::errorToBool(files.commit()))
      return 0;
    auto arguments = llvm::to_vector_of<StringRef>(command);
    arguments.push_back(candidate);
    (void)llvm::sys::fs::remove(log);
    int status = llvm::sys::ExecuteAndWait(program, arguments, std::nullopt,
                                           {StringRef(), log, log}, timeout);
    auto text = llvm::expectedToOptional(readFile(log));
    return text && (*text)->getBuffer().contains(match) ? status : 0;
  }

private:
  std::string program;
  std::optional<TemporaryFile> candidateFile, logFile;
};
} // namespace

static Error run() {
  SmallVector<std::string> inputs(command.begin(), command.end());
  inputs.push_back(path);
  if (Error error = checkOutputsAreNotInputs(output.getValue(), inputs))
    return error;
  auto compiler = Compiler::create({});
  if (!compiler)
    return compiler.takeError();
  auto module = (*compiler)->load(path);
  if (!module)
    return module.takeError();
  Judge judge;
  if (Error error = judge.setUp())
    return error;
  int status = judge.run(**module);
  if (!status)
    return makeError("the command does not fail on '", path, "'",
                     match.empty() ? "" : " with the text of --match");

  OwningOpRef<ModuleOp> reduced =
      reduce(std::move(*module), [&](ModuleOp candidate) {
        return judge.run(candidate) == status;
      });
  OutputFiles files;
  if (Error error =
          files.add(output, [&](raw_ostream &os) { os << *reduced << "\n"; }))
    return error;
  return files.commit();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  parseCommandLine(argc, argv, "Shrinks a program on which a command fails\n");
  return reportStatus(run());
}
