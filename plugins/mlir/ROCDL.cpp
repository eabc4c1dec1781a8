#include "passes/target/rocdl/Registration.h"
#include "plugins/mlir/EntryPoints.h"

using namespace mlir;

void registerROCDLPluginDialects(DialectRegistry *registry) {
  hlo::rocdl::registerExtensions(*registry);
}

void registerROCDLPluginPasses() { hlo::rocdl::registerPasses(); }
