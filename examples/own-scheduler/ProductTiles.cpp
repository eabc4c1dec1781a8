// A plugin that chooses the tile of each matrix product, and leaves the other
// keys and kernels to the cost model.

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "passes/schedule/PluginSchedulers.h"
#include "passes/support/Nests.h"

using namespace mlir;

static DictionaryAttr scheduleProduct(kernel::LaunchOp launch,
                                      kernel::TargetAttr target) {
  SmallVector<kernel::ParallelOp> nests = kernel::getNests(launch);
  if (nests.size() != 1 || nests[0].getStaticExtents().size() != 2)
    return {};
  std::optional<kernel::Contraction> product =
      kernel::findContraction(nests[0]);
  if (!product || product->reduce.getStaticExtents().size() != 1)
    return {};
  Builder b(launch.getContext());
  int64_t tileK = target.getKind() == "cpu" ? 64 : 16;
  return b.getDictionaryAttr(
      b.getNamedAttr("tile", b.getI64ArrayAttr({16, 32, tileK})));
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ProductTiles", "1.0",
          [](DialectRegistry *registry) {
            hlo::addScheduler(*registry, scheduleProduct);
          }};
}
