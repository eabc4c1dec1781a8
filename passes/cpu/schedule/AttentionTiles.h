// The schedule of an attention on the CPU, and its expansion.

#ifndef HLO_PASSES_CPU_SCHEDULE_ATTENTIONTILES_H
#define HLO_PASSES_CPU_SCHEDULE_ATTENTIONTILES_H

#include "passes/cpu/Target.h"
#include "passes/fusion/Attention.h"
#include "passes/schedule/Scheduler.h"

namespace mlir::hlo::cpu {

/// The schedules that agree with `given`, the default first. Reports a value
/// that is not legal.
FailureOr<SmallVector<Candidate>>
listAttentionSchedules(const kernel::Attention &attention, DictionaryAttr given,
                       const Target &target);

/// Rewrites the launch of `attention`, on buffers, in the `cpu.*` form.
LogicalResult expandAttention(const kernel::Attention &attention,
                              DictionaryAttr given, const Target &target);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_SCHEDULE_ATTENTIONTILES_H
