#include "dialects/Registration.h"
#include "passes/pipelines/Registration.h"
#include "passes/support/Spelling.h"
#include "plugins/mlir/EntryPoints.h"

using namespace mlir;

void registerHLOPluginDialects(DialectRegistry *registry) {
  hlo::removeShortHelpFlag();
  hlo::registerDialects(*registry);
  hlo::registerExtensions(*registry);
}

void registerHLOPluginPasses() {
  hlo::removeShortHelpFlag();
  hlo::registerPasses();
}
