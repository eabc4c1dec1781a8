#ifndef HLO_PASSES_CPU_PASSES_TD
#define HLO_PASSES_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar cpuOptions = [
  Option<"triple", "triple", "std::string", "",
         "The LLVM target triple; by default the host's">,
  Option<"cpu", "cpu", "std::string", "",
         "The LLVM name of the processor; by default the host's">,
  Option<"features", "features", "std::string", "",
         "LLVM features to add or remove, such as -avx512f">,
  Option<"fastPaths", "fast-paths", "bool", "true",
         "With false, a launch without a schedule runs as scalar loops">,
];

def ChooseCpuSchedulesPass : Pass<"hlo-choose-cpu-schedules", "ModuleOp"> {
  let summary = "Completes the `hlo.schedule` of each launch on tensors";
  let description = [{
    Chooses tiles, vector loops, unrolling, packing and threads, where they are
    not given, and checks those that are. It also completes the module's
    `hlo.target`, and changes nothing else.
  }];
  let options = cpuOptions # [
    Option<"tuning", "tuning", "std::string", "",
           "A file of schedules that hlo-tune wrote">,
    Option<"randomSeed", "random-schedules", "uint64_t", "0",
           "If not 0, the seed with which to draw random legal schedules">,
  ];
  let dependentDialects = ["kernel::KernelDialect", "scf::SCFDialect"];
}

def ScheduleCpuKernelsPass : Pass<"hlo-schedule-cpu-kernels", "ModuleOp"> {
  let summary = "Expands the `hlo.schedule` of each launch into loops";
  let description = [{
    Packs the operands of contractions, cuts each `kernel.launch` into tiles for
    threads and caches, and records on each loop how it will be emitted:
    `cpu.lanes` and `cpu.unroll` have an entry for each induction variable. Edit
    them before `hlo-emit-cpu-kernels` to try another schedule. Keys that are
    missing are chosen as `hlo-choose-cpu-schedules` would. A launch that has
    `cpu.*` attributes and no `hlo.schedule` stays as it is.
  }];
  let options = cpuOptions;
  let dependentDialects = ["kernel::KernelDialect", "scf::SCFDialect"];
}

def EmitCpuKernelsPass : Pass<"hlo-emit-cpu-kernels", "ModuleOp"> {
  let summary = "Turns each launch into a call of a function of vector code";
  let description = [{
    Follows the schedule on the loops; without one, the code is scalar. Launches
    that come out the same share one function.
  }];
  let options = [
    Option<"checkBuffers", "check-buffers", "bool", "true",
           "Refuse accesses out of bounds and overlapping views, which the "
           "emitted code no longer shows">,
  ];
  let dependentDialects = [
    "complex::ComplexDialect", "kernel::KernelDialect", "LLVM::LLVMDialect",
    "math::MathDialect", "scf::SCFDialect"
  ];
}

#endif // HLO_PASSES_CPU_PASSES_TD
