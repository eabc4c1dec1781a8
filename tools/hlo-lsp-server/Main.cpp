// MLIR's language server, which takes no plugins, with the HLO dialects.

#include "compiler/Compiler.h"
#include "compiler/Version.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/CommandLine.h"

static llvm::cl::extrahelp example(R"(
EXAMPLE: in the settings of VS Code's MLIR extension,

  "mlir.server_path": "hlo-lsp-server"
)");

int main(int argc, char **argv) {
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &os) { os << mlir::hlo::kVersionText; });
  mlir::DialectRegistry registry;
  mlir::hlo::registerEverything(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
