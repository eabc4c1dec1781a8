#ifndef HLO_PASSES_GPU_PASSES_TD
#define HLO_PASSES_GPU_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar chipOptions = [
  ListOption<"chips", "chip", "std::string",
             "The kernels suit all of these: AMD chips, sm_NN or vulkan">,
  Option<"subgroupSize", "wave-size", "unsigned", "0", "Default: the chip's own">,
  Option<"maxThreads", "max-workgroup-size", "unsigned", "0", "Default: the chip's own">,
];

defvar hostDialects = [
  "affine::AffineDialect", "arith::ArithDialect", "gpu::GPUDialect",
  "memref::MemRefDialect", "scf::SCFDialect"
];

def SplitGeneralReductionsPass
    : Pass<"hlo-gpu-split-general-reductions", "func::FuncOp"> {
  let summary = "Computes a long argmax, or the like, in two steps";
  let description = [{
    A reduction whose body is more than one op, or is on complex numbers, takes
    one thread for each result. Where it is long, or of dynamic length, this
    lowers it to Linalg ops that first reduce consecutive parts of it. The
    elements keep their order, and the initial value is used once.
  }];
}

def ExpandSmallMatricesPass
    : Pass<"hlo-gpu-expand-small-matrices", "func::FuncOp"> {
  let summary = "Turns LAPACK calls on small matrices into ops for the device";
  let description = [{
    It takes potrf, getrf, geqrf, orgqr, ungqr and trsm, on any static batch of
    matrices with at most 128 rows and columns. Other calls stay, and run on the
    host.
  }];
}

def LowerGpuSortsPass : Pass<"hlo-gpu-lower-sorts", "func::FuncOp"> {
  let summary = "Turns each sort and top-k into a launch with a kernel.sort";
  let description = [{
    Only the operands that the comparator reads are sorted, with their
    positions; the others are gathered on the way out. If only a prefix of the
    rows is used, only that is computed. A sort stays if its comparator is not
    scalar code, or reads more than 56 bytes of each element.
  }];
}

def SelectTf32Pass : Pass<"hlo-gpu-select-tf32"> {
  let summary = "Lets large f32 products use NVIDIA's TF32 instructions";
  let description = [{
    The Linalg op of a dot or convolution has the attribute `hlo.allows_tf32` if
    it has at least 2^27 multiply-adds, and its precision is `DEFAULT` or `HIGH`.
    This copies the attribute to the op's `arith.mulf`, where it stays through
    fusion and where the scheduler looks for it.
  }];
  let options = [
    Option<"enable", "enable", "bool", "true",
           "With false, removes the attribute everywhere instead">,
  ];
}

def FitLaunchesPass : Pass<"hlo-gpu-fit-launches", "ModuleOp"> {
  let summary = "Makes each kernel.launch one that a GPU can run as a kernel";
  let description = [{
    A group whose scratch buffers do not fit shared memory, or that would leave
    the chip idle, is split into a launch per nest, unless it has a schedule.
    Long scans and column reductions are split into parts, a loop whose elements
    are independent becomes one launch, and kernels load the scalars that the
    host would only pass on. Writes the module's `hlo.target`.

    It runs again on buffers. There it splits the launches whose schedules have
    a kind with several kernels, and turns copies that are strided or
    in loops into launches.
  }];
  let options = chipOptions;
  let dependentDialects = hostDialects # [
    "kernel::KernelDialect", "math::MathDialect", "tensor::TensorDialect"
  ];
}

def ChooseGpuSchedulesPass : Pass<"hlo-choose-gpu-schedules", "ModuleOp"> {
  let summary = "Completes the hlo.schedule of each kernel.launch on tensors";
  let description = [{
    Keys that are given are checked and kept. The others take the values of the
    legal schedule with the least estimated cost for the module's `hlo.target`.
  }];
  let options = chipOptions # [
    Option<"tuning", "tuning", "std::string", "",
           "Apply the schedules of hlo-tune's file">,
    Option<"randomSchedules", "random-schedules", "uint64_t", "0",
           "Draw random legal schedules from this seed, if it is not 0">,
  ];
  let dependentDialects = ["kernel::KernelDialect"];
}

def BuildKernelsPass : Pass<"hlo-gpu-build-kernels", "ModuleOp"> {
  let summary = "Turns each kernel.launch into a gpu.func and its launch";
  let description = [{
    Each launch is emitted as its `hlo.schedule` says, or by the default if it
    has none. Where their key `merge` allows it, a loop around launches becomes
    one kernel as a whole, and so do neighbouring launches that do not depend on
    one another. Equal kernels are built once.
  }];
  let options = chipOptions;
  let dependentDialects = hostDialects # [
    "complex::ComplexDialect", "kernel::KernelDialect", "math::MathDialect",
    "vector::VectorDialect", "LLVM::LLVMDialect"
  ];
}

def PlaceBuffersPass : Pass<"hlo-gpu-place-buffers", "ModuleOp"> {
  let summary = "Moves the host code's buffers to the device";
  let description = [{
    Arguments, results and allocations are in device memory afterwards. The
    host's own loads and stores, and calls to functions that are defined
    elsewhere, go through copies.
  }];
  let dependentDialects = hostDialects;
}

def LowerGpuCallsPass : Pass<"hlo-gpu-lower-calls", "ModuleOp"> {
  let summary = "Lowers the host's gpu ops to calls of the runtime";
  let description = [{
    A `gpu.launch_func` stays, with operands that match its lowered kernel. The
    device has one queue, so only a `gpu.wait` without a token waits.
  }];
  let options = [
    Option<"wordArguments", "word-arguments", "bool", "false",
           "Pass each kernel argument as 64 bits, and memrefs as addresses">,
  ];
  let dependentDialects = hostDialects # ["LLVM::LLVMDialect"];
}

#endif // HLO_PASSES_GPU_PASSES_TD
