#ifndef HLO_TOOLS_MLIR_HLO_OPT_HELP_H
#define HLO_TOOLS_MLIR_HLO_OPT_HELP_H

namespace mlir::hlo {
/// Describes the passes that are registered so far: before mlir-opt's main,
/// only those of the plugins.
void printOptHelp();
} // namespace mlir::hlo

#endif // HLO_TOOLS_MLIR_HLO_OPT_HELP_H
