// Lets a tool step in where a pipeline has its kernels and their scheduler.

#ifndef HLO_PASSES_SCHEDULE_CHOOSESCHEDULESACTION_H
#define HLO_PASSES_SCHEDULE_CHOOSESCHEDULESACTION_H

#include "mlir/IR/Action.h"
#include "passes/schedule/Scheduler.h"

namespace mlir::hlo {
/// `chooseSchedules` runs as this action of the context. If a handler does not
/// execute it, the pipeline fails without a diagnostic.
struct ChooseSchedulesAction : tracing::ActionImpl<ChooseSchedulesAction> {
  static constexpr StringLiteral tag = "hlo-choose-schedules";

  ChooseSchedulesAction(ModuleOp module, Scheduler &scheduler)
      : module(module), scheduler(scheduler) {}

  ModuleOp module;
  Scheduler &scheduler;
};
} // namespace mlir::hlo

#endif // HLO_PASSES_SCHEDULE_CHOOSESCHEDULESACTION_H
