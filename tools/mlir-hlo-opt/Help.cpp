#include "tools/mlir-hlo-opt/Help.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"

using namespace mlir;

static constexpr llvm::StringLiteral kUsage =
    R"(OVERVIEW: The stock mlir-opt, with the HLO and ROCDL plugins

USAGE: mlir-hlo-opt [FILE] [OPTION]...

EXAMPLE:

  mlir-hlo-opt model.mlir --hlo-to-cpu='after-hlo=cse compile-to=linalg'

OPTIONS:

  -o FILE                      Default: standard output
  --pass-pipeline=TEXT         As in 'builtin.module(hlo-to-cpu{compile-to=hlo})'
  --load-pass-plugin=FILE      Your own passes, each of which becomes a flag
  --load-dialect-plugin=FILE   Your own dialects, patterns and schedulers
  --remarks-filter=REGEX       Print the compiler's reasons, as in 'hlo-.*'
  --mlir-print-ir-after-all    Print the IR after each pass
  --mlir-print-debuginfo       Keep source locations in the output
  --mlir-timing                Print each pass's time
  --emit-bytecode              Write bytecode
  --version                    Print the version
  --help-hidden                List all of mlir-opt's options and passes
)";

void hlo::printOptHelp() {
  constexpr size_t kIndent = 2, kDescriptionColumn = 42;
  // The registry cannot be listed, but this makes a flag of each entry.
  PassPipelineCLParser passFlags("", "");
  SmallVector<StringRef> names;
  for (const auto &entry : llvm::cl::getRegisteredOptions())
    names.push_back(entry.first);
  llvm::sort(names);

  llvm::outs() << kUsage << "\nPIPELINES:\n\n";
  for (StringRef name : names)
    if (const PassPipelineInfo *pipeline = PassPipelineInfo::lookup(name))
      pipeline->printHelpStr(kIndent, kDescriptionColumn);
  llvm::outs() << "\nPASSES (--help-hidden shows their options):\n\n";
  for (StringRef name : names)
    if (const PassInfo *pass = PassInfo::lookup(name))
      llvm::outs() << "  --" << llvm::left_justify(name, kDescriptionColumn - 6)
                   << "  " << pass->getPassDescription() << "\n";
}
