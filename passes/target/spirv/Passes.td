#ifndef HLO_PASSES_TARGET_SPIRV_PASSES_TD
#define HLO_PASSES_TARGET_SPIRV_PASSES_TD

include "mlir/Pass/PassBase.td"

def KernelsToSPIRVPass : Pass<"hlo-kernels-to-spirv", "ModuleOp"> {
  let summary = "Converts each GPU kernel to a SPIR-V module for Vulkan";
  let description = [{
    Each kernel gets a `gpu.module` of its own, which holds the `spirv.module`
    and a declaration for launches to name. Its one push constant is the address
    of its arguments, 64 bits each, among which a memref is a device address. So
    no limit on the number or the size of bound buffers applies.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "func::FuncDialect", "math::MathDialect",
    "scf::SCFDialect", "spirv::SPIRVDialect"
  ];
}

def SerializeSPIRVPass : Pass<"hlo-serialize-spirv", "ModuleOp"> {
  let summary = "Replaces each gpu.module that holds SPIR-V by a gpu.binary";
  let options = [
    Option<"dumpDir", "dump-dir", "std::string", "",
           "Where to leave the .spv files">,
  ];
}

#endif // HLO_PASSES_TARGET_SPIRV_PASSES_TD
