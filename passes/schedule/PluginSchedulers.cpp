#include "passes/schedule/PluginSchedulers.h"

#include "passes/support/ContextList.h"

using namespace mlir;
using namespace mlir::hlo;

namespace {
struct PluginSchedulers final : ContextList<PluginSchedulers, PluginScheduler> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PluginSchedulers)
  using ContextList::ContextList;
};
} // namespace

void hlo::addScheduler(DialectRegistry &registry, PluginScheduler scheduler) {
  PluginSchedulers::add(registry, reinterpret_cast<const void *>(scheduler),
                        scheduler);
}

DictionaryAttr hlo::askPluginSchedulers(kernel::LaunchOp launch,
                                        kernel::TargetAttr target) {
  for (PluginScheduler scheduler : PluginSchedulers::get(launch.getContext()))
    if (DictionaryAttr schedule = scheduler(launch, target))
      return schedule;
  return {};
}
