// Emits launches as their schedules say.

#ifndef HLO_PASSES_GPU_CODEGEN_EMITTERS_H
#define HLO_PASSES_GPU_CODEGEN_EMITTERS_H

#include "passes/gpu/codegen/KernelEmitter.h"
#include "passes/gpu/schedule/Schedule.h"

namespace mlir::hlo::simt {

/// The `hlo.schedule` of `launch`, which must be complete and legal.
Schedule getSchedule(kernel::LaunchOp launch);

/// Emits a whole launch, on a grid or within the current workgroup. That has
/// more than the schedule's `threads` if another launch in the kernel does.
void emitLaunch(KernelEmitter &emitter, kernel::LaunchOp launch);

/// Emits the outermost `scf.forall` as all of the kernel.
void emitGrid(KernelBuilder &k, scf::ForallOp forall);
/// Shares a `scf.forall` that is mapped to threads among those of the
/// workgroup.
void emitThreadForall(KernelEmitter &emitter, scf::ForallOp forall);
/// Emits a launch within such a loop.
void emitOnOneThread(KernelEmitter &emitter, kernel::LaunchOp launch);
/// The most iterations that `forall` has, if there is a constant bound.
std::optional<int64_t> countMappedThreads(scf::ForallOp forall);
/// The size of the workgroups that run the tiles of `forall`.
int64_t countForallThreads(scf::ForallOp forall, const GpuTargetInfo &gpu);
/// The loop iterations that one of a workgroup's `threads` runs for `op`.
double countThreadSteps(Operation *op, int64_t threads);

/// One for each kind of schedule that a nest can have.
using NestEmitter = void(KernelEmitter &emitter, const Nest &nest,
                         const Schedule &schedule);
NestEmitter emitAttention, emitContraction, emitElementwise, emitHistogram,
    emitRadixSort, emitReduction, emitScan, emitScatter, emitSort,
    emitTranspose;

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_EMITTERS_H
