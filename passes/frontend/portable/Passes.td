#ifndef HLO_PASSES_FRONTEND_PORTABLE_PASSES_TD
#define HLO_PASSES_FRONTEND_PORTABLE_PASSES_TD

include "mlir/Pass/PassBase.td"

def VhloLegalizeToStablehloPass
    : Pass<"vhlo-legalize-to-stablehlo", "ModuleOp"> {
  let summary = "Turn the ops of a portable artifact into stablehlo and func";
  let description = [{
    Takes any version of an op, so nothing need be upgraded first.
  }];
}

def VhloToVersionPass : Pass<"vhlo-to-version", "ModuleOp"> {
  let summary = "Express a program in the vhlo of a given StableHLO version";
  let description = [{
    Takes stablehlo as well as vhlo, and fails on what the version lacks. With
    `--emit-bytecode`, the result is a portable artifact.

    Example:

    ```mlir
    func.func @f(%x: tensor<f32>) -> tensor<f32> {
      %0 = stablehlo.negate %x : tensor<f32>
      return %0 : tensor<f32>
    }
    ```
  }];
  let options = [
    Option<"target", "target", "std::string", "\"current\"",
           "A version such as 1.12.0, or `current` for the newest">];
  let dependentDialects = ["vhlo::VhloDialect"];
}

def StablehloCompatibilityExpanderPass
    : Pass<"stablehlo-compatibility-expander", "ModuleOp"> {
  let summary = "Spell what an older StableHLO lacks in ops that it has";
  let description = [{
    Before 1.4.0, `tan` becomes sines and cosines. Before 1.1.0, the batching
    dimensions of a static gather or scatter become further indices.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"current\"",
           "A version such as 1.0.0">];
}

def SdyDropShardingsPass : Pass<"sdy-drop-shardings", "ModuleOp"> {
  let summary = "Remove sdy's ops and attributes, for a run on one device";
  let description = [{
    Fails on a `manual_computation` that splits its work among several devices.
  }];
  let dependentDialects = ["stablehlo::StablehloDialect"];
}

#endif // HLO_PASSES_FRONTEND_PORTABLE_PASSES_TD
