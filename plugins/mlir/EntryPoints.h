// What the plugin stubs look up in the libraries behind them.

#ifndef HLO_PLUGINS_MLIR_ENTRYPOINTS_H
#define HLO_PLUGINS_MLIR_ENTRYPOINTS_H

#include "mlir/IR/DialectRegistry.h"

extern "C" {
void registerHLOPluginDialects(mlir::DialectRegistry *registry);
void registerHLOPluginPasses();
void registerROCDLPluginDialects(mlir::DialectRegistry *registry);
void registerROCDLPluginPasses();
}

#endif // HLO_PLUGINS_MLIR_ENTRYPOINTS_H
