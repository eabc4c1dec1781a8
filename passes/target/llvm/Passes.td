#ifndef HLO_PASSES_TARGET_LLVM_PASSES_TD
#define HLO_PASSES_TARGET_LLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def LaunchToLoopsPass : Pass<"hlo-launch-to-loops"> {
  let summary = "Runs the threads of a gpu.launch one after another";
  let description = [{
    Replaces a `gpu.launch` by loops over its blocks and threads. A launch
    whose threads cooperate, through barriers, shuffles or workgroup memory, is
    an error: it needs a GPU or the emulator.
  }];
  let dependentDialects = ["arith::ArithDialect", "scf::SCFDialect"];
}

def LowerToBranchesPass
    : InterfacePass<"hlo-lower-to-branches", "FunctionOpInterface"> {
  let summary = "Lowers loops, views and n-D vector ops to what LLVM has";
  let description = [{
    Rewrites linalg ops on buffers, affine and scf ops, memref views and the
    vector ops that have no LLVM counterpart. What remains is branches and ops
    that `hlo-convert-to-llvm` maps one to one.
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "cf::ControlFlowDialect",
    "memref::MemRefDialect", "scf::SCFDialect", "ub::UBDialect",
    "vector::VectorDialect", "LLVM::LLVMDialect"
  ];
}

def ConvertToLLVMPass : Pass<"hlo-convert-to-llvm", "ModuleOp"> {
  let summary = "Converts host code to the LLVM dialect, for the HLO runtime";
  let description = [{
    One conversion for arith, cf, complex, func, index, math, memref, ub and
    vector. Memory comes from the runtime's allocator, and a failed `cf.assert`
    calls `hlo_fail`. A `gpu.module` is left as it is.
  }];
  let options = [
    Option<"triple", "triple", "std::string", "", "Default: the host's">,
    Option<"cpu", "cpu", "std::string", "", "Default: the host's">,
    Option<"features", "features", "std::string", "",
           "Changes to the CPU's features, such as -avx512f">
  ];
  let dependentDialects = ["LLVM::LLVMDialect"];
}

#endif // HLO_PASSES_TARGET_LLVM_PASSES_TD
