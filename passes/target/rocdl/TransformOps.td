#ifndef HLO_PASSES_TARGET_ROCDL_TRANSFORMOPS_TD
#define HLO_PASSES_TARGET_ROCDL_TRANSFORMOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def LowerOp : Op<Transform_Dialect, "rocdl.lower", [
    FunctionalStyleTransformOpTrait, MemoryEffectsOpInterface,
    TransformOpInterface, TransformEachOpTrait]> {
  let summary = "Lowers the gpu.modules of a module for AMD chips";
  let description = [{
    Does what `gpu-to-rocdl` does to each `builtin.module` of `target`, or with
    `binary` what `gpu-to-hsaco` does. The attributes are the options of those
    passes, with underscores for dashes.

    Consumes `target`, as the ops inside are replaced, and returns a new handle
    to the same modules. Fails definitely where the pass would.

    ```mlir
    %lowered = transform.rocdl.lower %root {
      chip = ["gfx942"], math = ["math.tanh:inline"], denormals = "flush"
    } : (!transform.any_op) -> !transform.any_op
    ```
  }];
  let cppNamespace = "::mlir::hlo::rocdl";

  defvar Count = OptionalAttr<ConfinedAttr<I64Attr,
                                           [IntPositive, IntMaxValue<65536>]>>;
  let arguments = (ins TransformHandleTypeInterface:$target,
                       OptionalAttr<StrArrayAttr>:$chip,
                       OptionalAttr<StrArrayAttr>:$keep,
                       OptionalAttr<StrArrayAttr>:$forbid,
                       OptionalAttr<StrArrayAttr>:$math,
                       OptionalAttr<StrArrayAttr>:$link,
                       Count:$wave_size,
                       OptionalAttr<StrAttr>:$denormals,
                       OptionalAttr<StrAttr>:$calling_convention,
                       Count:$index_bitwidth,
                       Count:$max_workgroup_size,
                       Count:$waves_per_eu,
                       OptionalAttr<StrAttr>:$dump_dir,
                       OptionalAttr<StrAttr>:$replace_dir,
                       OptionalAttr<StrAttr>:$device_libs,
                       UnitAttr:$debug_info,
                       OptionalAttr<AnyAttrOf<[UnitAttr, BoolAttr]>>:$bundle,
                       UnitAttr:$binary);
  let results = (outs TransformHandleTypeInterface:$lowered);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1; // A misspelt option is not taken for a free attribute.

  let extraClassDeclaration = [{
    ::mlir::DiagnosedSilenceableFailure applyToOne(
        ::mlir::transform::TransformRewriter &rewriter, ::mlir::ModuleOp module,
        ::mlir::transform::ApplyToEachResultList &results,
        ::mlir::transform::TransformState &state);
  }];
}

#endif // HLO_PASSES_TARGET_ROCDL_TRANSFORMOPS_TD
