// How another plugin chooses the schedules of the kernels that it knows.

#ifndef HLO_PASSES_SCHEDULE_PLUGINSCHEDULERS_H
#define HLO_PASSES_SCHEDULE_PLUGINSCHEDULERS_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::hlo {
/// Gives some or all keys of an `hlo.schedule` for `launch`, or null if it does
/// not match. It must not change the IR.
using PluginScheduler = DictionaryAttr (*)(kernel::LaunchOp launch,
                                           kernel::TargetAttr target);

/// Makes every pipeline ask `scheduler` about each kernel for which neither the
/// user nor a tuning file has a schedule. The first answer counts.
void addScheduler(DialectRegistry &registry, PluginScheduler scheduler);

DictionaryAttr askPluginSchedulers(kernel::LaunchOp launch,
                                   kernel::TargetAttr target);
} // namespace mlir::hlo

#endif // HLO_PASSES_SCHEDULE_PLUGINSCHEDULERS_H
