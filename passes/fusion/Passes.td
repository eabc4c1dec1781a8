#ifndef HLO_PASSES_FUSION_PASSES_TD
#define HLO_PASSES_FUSION_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar kernelDialects = [
  "kernel::KernelDialect", "math::MathDialect", "scf::SCFDialect",
  "tensor::TensorDialect"
];

def UnrollShortLoopsPass : Pass<"hlo-unroll-short-loops", "func::FuncOp"> {
  let summary = "Unrolls loops of a few elementwise rounds over large tensors";
  let description = [{
    The rounds of such an `mhlo.while`, a ThreeFry hash for example, can then
    fuse into one pass over memory.
  }];
}

def InlineTargetVariantsPass
    : Pass<"hlo-inline-target-variants", "ModuleOp"> {
  let summary = "Inlines the target's form of each sort, FFT and long argmax";
  let description = [{
    At the `linalg` stage, such an op is a call of a function with its CPU form.
    That function's `hlo.gpu_variant` names one with its GPU form.
  }];
  let options = [
    Option<"forGpu", "for-gpu", "bool", "false", "Take the GPU's form">,
  ];
}

def FuseKernelsPass : Pass<"hlo-fuse-kernels"> {
  let summary = "Fuses Linalg and tensor ops into kernel.launch ops";
  let description = [{
    Working back from the results, each op is either computed in place of the
    loads of it, where that repeats no work, or gets a launch of its own.
    Launches that share outer loops are then grouped, so that what passes
    between them stays in cache or in workgroup memory.

    Run it on a function or on a module. On a module it first does what
    `hlo-inline-target-variants` does.
  }];
  let options = [
    Option<"fuse", "fuse", "bool", "true",
           "If false, give each op a launch of its own">,
    Option<"forGpu", "for-gpu", "bool", "false",
           "Suit a GPU, which pads and converts a reduction's operands as it "
           "reads them, and sums columns in its own way">,
  ];
  let dependentDialects = kernelDialects;
}

def NameKernelsPass : Pass<"hlo-name-kernels", "ModuleOp"> {
  let summary = "Gives each kernel.launch an hlo.name that is unique";
  let description = [{
    A launch that has no name gets that of its main op and a number, as in
    `dot_general_3`, and that op comes first in its fused location. Of launches
    with the same name, all but the first get a number. It also checks the
    `hlo.*` attributes that an edit has set on a launch.
  }];
}

def DrawKernelsPass : Pass<"hlo-draw-kernels", "ModuleOp"> {
  let summary = "Draws the fusion groups, for Graphviz";
  let description = [{
    Run it after `hlo-fuse-kernels`. Each launch is a box, with a line for each
    of its nests, and each tensor that passes between two is an arrow.
  }];
  let options = [
    Option<"file", "file", "std::string", "\"-\"",
           "Where the graph goes; - is standard output">,
    Option<"profile", "profile", "std::string", "",
           "A trace of hlo-run --profile=FILE. The larger a kernel's share of "
           "the time, the redder its box">,
  ];
}

#endif // HLO_PASSES_FUSION_PASSES_TD
