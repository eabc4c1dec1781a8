#ifndef HLO_PASSES_FRONTEND_SIMPLIFY_PASSES_TD
#define HLO_PASSES_FRONTEND_SIMPLIFY_PASSES_TD

include "mlir/Pass/PassBase.td"

//===----------------------------------------------------------------------===//
// The passes of the `hlo` stage
//===----------------------------------------------------------------------===//

def ExpandCompositesPass : Pass<"hlo-expand-composites", "ModuleOp"> {
  let summary = "Turn composites into the chlo ops they stand for, or calls";
  let dependentDialects = ["chlo::ChloDialect", "func::FuncDialect"];
}

def InlinePass : Pass<"hlo-inline", "ModuleOp"> {
  let summary = "Inline calls and erase unused private functions";
  let description = [{
    Leaves recursive calls, those marked `no_inline`, and calls of functions
    that have several blocks, affine ops or allocas.
  }];
  let options = [
    Option<"maxCopiedOps", "max-copied-ops", "int64_t", "500000",
           "Stop copying functions with several callers after this many ops">];
}

def SimplifyPass : Pass<"hlo-simplify", "ModuleOp"> {
  let summary = "Refine shapes, simplify, merge and erase mhlo ops in one walk";
  let description = [{
    Only splats and integer tensors as small as a shape are folded: a larger
    constant would be read from memory where the ops that make it could fuse.
  }];
  let dependentDialects = ["mhlo::MhloDialect"];
}

def EquateSizesPass : Pass<"hlo-equate-sizes", "func::FuncOp"> {
  let summary = "Mark the dimensions of dynamic broadcasts that cannot grow";
}

//===----------------------------------------------------------------------===//
// The passes of stablehlo-opt
//===----------------------------------------------------------------------===//

class ThroughMhloPass<string flag> : Pass<flag, "ModuleOp"> {
  let dependentDialects =
      ["func::FuncDialect", "mhlo::MhloDialect", "stablehlo::StablehloDialect"];
}

class OptimizationPass<string flag> : ThroughMhloPass<flag> {
  let options = [
    Option<"foldOpElementLimit", "fold-op-element-limit", "int64_t", "65536",
           "Make no constant with more elements than this">,
    Option<"optimizeFloat", "optimize-float", "bool", "true",
           "Fold ops on floats too">,
    Option<"assumeNoUndeclaredSideEffects", "assume-no-undeclared-side-effects",
           "bool", "false",
           "Erase unused loops and custom calls that declare no side effect">];
}

def StablehloAggressiveFolderPass
    : OptimizationPass<"stablehlo-aggressive-folder"> {
  let summary = "Evaluate ops whose operands are constants";
  let description = [{
    Example:

    ```mlir
    func.func @f() -> tensor<2xi32> {
      %c = stablehlo.constant dense<[3, 4]> : tensor<2xi32>
      %0 = stablehlo.multiply %c, %c : tensor<2xi32>
      return %0 : tensor<2xi32>
    }
    ```
  }];
}

def StablehloAggressiveSimplificationPass
    : OptimizationPass<"stablehlo-aggressive-simplification"> {
  let summary = "Apply algebraic identities, and merge equal ops";
  let description = [{
    Example:

    ```mlir
    func.func @f(%x: tensor<2x3xf32>) -> tensor<2x2xf32> {
      %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %0 = stablehlo.dot_general %x, %t, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
      return %0 : tensor<2x2xf32>
    }
    ```
  }];
}

def StablehloTargetIndependentOptimizationPass
    : OptimizationPass<"stablehlo-target-independent-optimization"> {
  let summary = "Fold and simplify";
}

def StablehloRefineArgumentsPass
    : Pass<"stablehlo-refine-arguments", "ModuleOp"> {
  let summary = "Give the entry function's arguments more precise types";
  let description = [{
    Example with `types=tensor<4xf32>`:

    ```mlir
    func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %0 = stablehlo.negate %x : tensor<?xf32>
      return %0 : tensor<?xf32>
    }
    ```
  }];
  let options = [
    ListOption<"types", "types", "std::string", "The type of each argument">];
  let dependentDialects = ["tensor::TensorDialect"];
}

def StablehloRefineShapesPass : ThroughMhloPass<"stablehlo-refine-shapes"> {
  let summary = "Propagate static sizes through a program";
  let description = [{
    Calls that pass dynamic tensors or dimension variables are inlined, the
    arithmetic on sizes is folded, and ops whose sizes turn out constant are
    replaced by their static equivalents.

    Example:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<?xi32> {
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<4xf32>) -> tensor<i32>
      %shape = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
      %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    }
    ```
  }];
}

def StablehloCanonicalizeDynamismPass
    : ThroughMhloPass<"stablehlo-canonicalize-dynamism"> {
  let summary = "Replace dynamic ops whose sizes are constant by static ones";
}

def StablehloCheckShapeAssertionsPass
    : ThroughMhloPass<"stablehlo-check-shape-assertions"> {
  let summary = "Decide the shape assertions whose condition is constant";
}

def StablehloLegalizeCompositeToCallPass
    : Pass<"stablehlo-legalize-composite-to-call"> {
  let summary = "Replace composites by calls of their decompositions";
  let options = [
    ListOption<"except", "except", "std::string", "Composites to leave">];
  let dependentDialects = ["func::FuncDialect"];
}

def StablehloWrapInCompositePass
    : Pass<"stablehlo-wrap-in-composite", "ModuleOp"> {
  let summary = "Move ops into functions, and leave composites in their place";
  let options = [
    ListOption<"opNames", "op-names", "std::string", "The ops to wrap">,
    Option<"version", "version", "int32_t", "0", "The composites' version">];
  let dependentDialects = ["func::FuncDialect", "stablehlo::StablehloDialect"];
}

def StablehloLegalizeDeprecatedOpsPass
    : ThroughMhloPass<"stablehlo-legalize-deprecated-ops"> {
  let summary = "Replace deprecated ops by ones that stay";
  let description = [{
    Replaces `broadcast`, `create_token`, `cross-replica-sum`, `dot`,
    `torch_index_select`, and the usual forms of `einsum` and `map`.
  }];
  let options = [
    Option<"failOnUnused", "fail-on-unused", "bool", "true",
           "Fail on a deprecated op that is left, such as `rng`">];
}

def StablehloConvertToSignlessPass : Pass<"stablehlo-convert-to-signless"> {
  let summary = "Replace unsigned integer types by signless ones";
  let description = [{
    An op whose result depends on signedness, such as a division, keeps its
    unsigned types between bitcasts, so the program computes the same bits.

    Example:

    ```mlir
    func.func @f(%x: tensor<ui8>) -> tensor<ui8> {
      %0 = stablehlo.add %x, %x : tensor<ui8>
      %1 = stablehlo.maximum %0, %x : tensor<ui8>
      return %1 : tensor<ui8>
    }
    ```
  }];
  let dependentDialects = ["stablehlo::StablehloDialect"];
}

def ShapeLegalizeToStablehloPass : Pass<"shape-legalize-to-stablehlo"> {
  let summary = "Express computations on shapes and indices in stablehlo";
  let description = [{
    An index becomes a `tensor<i32>` and a shape a `tensor<Nxi32>`. A constraint
    that shapes broadcast becomes a `shape_assertion`.

    Example:

    ```mlir
    func.func @f(%x: tensor<?xf32>) -> tensor<?xi32> {
      %shape = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
      %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xindex>) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    }
    ```
  }];
  let dependentDialects = ["stablehlo::StablehloDialect"];
}

//===----------------------------------------------------------------------===//
// The passes of mlir-hlo-opt that replace one op
//===----------------------------------------------------------------------===//

def LegalizeDotToDotGeneralPass
    : Pass<"mhlo-legalize-dot-to-dot-general", "func::FuncOp"> {
  let summary = "Replace `dot` by `dot_general`";
}

def LegalizeEinsumToDotGeneralPass
    : Pass<"mhlo-legalize-einsum-to-dot-general", "func::FuncOp"> {
  let summary = "Replace `einsum` by `dot_general` and `transpose`";
  let description = [{
    Leaves an einsum with an ellipsis, a diagonal, or a sum over one operand.
  }];
}

def LegalizeTorchIndexSelectToGatherPass
    : Pass<"mhlo-legalize-torch-index-select-to-gather", "func::FuncOp"> {
  let summary = "Replace `torch_index_select` by `gather`";
}

def CollapseElementwiseMapPass
    : Pass<"mhlo-collapse-elementwise-map", "func::FuncOp"> {
  let summary = "Replace a `map` of elementwise ops by those ops on tensors";
}

def PropagateBoundedSizesPass
    : Pass<"hlo-propagate-bounded-sizes", "::mlir::ModuleOp"> {
  let summary = "Gives ops on bounded dimensions the meaning that XLA does";
  let description = [{
    Where an mhlo or chlo op needs a bounded dimension to equal a static one of
    the bound's size, a `set_dimension_size` takes the leading part of the
    static one. A slice or a gather that spans the bound spans the actual size.
    A result that derives from a bounded dimension becomes bounded.
  }];
  let dependentDialects = ["::mlir::mhlo::MhloDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // HLO_PASSES_FRONTEND_SIMPLIFY_PASSES_TD
