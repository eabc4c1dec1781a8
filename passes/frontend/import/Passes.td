include "mlir/Pass/PassBase.td"

def StablehloLegalizeToHloPass
    : Pass<"stablehlo-legalize-to-hlo", "::mlir::ModuleOp"> {
  let summary = "Converts stablehlo to mhlo";
  let description = [{
    Replaces each stablehlo op, type and attribute by its mhlo equivalent. Nothing is
    lost, so `hlo-legalize-to-stablehlo` gives the program back.
  }];
  let dependentDialects = ["::mlir::mhlo::MhloDialect"];
}

def HloLegalizeToStablehloPass
    : Pass<"hlo-legalize-to-stablehlo", "::mlir::ModuleOp"> {
  let summary = "Converts mhlo to stablehlo";
  let description = [{
    Replaces each mhlo op, type and attribute by its stablehlo equivalent. `topk`,
    `erf` and the other functions that stablehlo lacks become custom calls of
    their own name, as in `@mhlo.topk`. Any other op without an equivalent op is an error.
  }];
  let options = [
    Option<"allowExperimentalFeatures", "allow-experimental-features", "bool",
           "false", "Make a custom call of any op without an equivalent op or a region">,
    Option<"allowXlaFeatures", "allow-xla-features", "bool", "false",
           "Leave ops without an equivalent op as they are">
  ];
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}

def NormalizeInputPass : Pass<"hlo-normalize-input", "::mlir::ModuleOp"> {
  let summary = "Removes the idioms of other producers";
  let description = [{
    A `stablehlo.return` or `mhlo.return` that ends a function becomes
    `func.return`. An op of an unknown dialect that stands beside the functions
    and has no operands, results or regions is erased, and so is the target that
    onnx-mlir records. The buffers of the custom calls `Pin`, `Unpin` and
    `CreateBuffer` become tensors, and JAX's custom calls that start a collective
    become that op. Fails on a file of several modules.
  }];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

def ImportFrontendAttributesPass
    : Pass<"hlo-import-frontend-attributes", "::mlir::ModuleOp"> {
  let summary = "Turns JAX's hlo_schedule and hlo_fusion into attributes";
  let description = [{
    `set_xla_metadata` puts these strings in the `mhlo.frontend_attributes` of
    every op in its scope. The main ops of each scope get `hlo.schedule`, and
    each op that computes a tensor gets `hlo.fusion`. Run it after inlining.
  }];
}
