#ifndef HLO_PASSES_PIPELINES_TRANSFORM_PATTERNOPS_TD
#define HLO_PASSES_PIPELINES_TRANSFORM_PATTERNOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"

class PatternSet<string name, string populate, string text>
    : Op<Transform_Dialect, "apply_patterns.hlo." # name,
         [DeclareOpInterfaceMethods<PatternDescriptorOpInterface>]> {
  let summary = text;
  let cppNamespace = "::mlir::hlo";
  let assemblyFormat = "attr-dict";
  let extraClassDefinition = [{
    void $cppClass::populatePatterns(::mlir::RewritePatternSet &patterns) {
      }] # populate # [{(patterns);
    }
  }];
}

def ApplyBatchNormInferenceOp : PatternSet<"expand_batch_norm_inference",
    "populateBatchNormInferencePatterns",
    "Spells batch_norm_inference in elementwise mhlo ops">;
def ApplyBatchNormTrainingOp : PatternSet<"expand_batch_norm_training",
    "populateBatchNormTrainingPatterns",
    "Spells batch_norm_training and batch_norm_grad in simpler mhlo ops">;
def ApplyDotToDotGeneralOp : PatternSet<"dot_to_dot_general",
    "populateDotToDotGeneralPatterns", "Turns mhlo.dot into mhlo.dot_general">;
def ApplyTorchIndexSelectOp : PatternSet<"torch_index_select_to_gather",
    "populateTorchIndexSelectToGatherPatterns",
    "Turns mhlo.torch_index_select into mhlo.gather">;
def ApplyExpandMathOp : PatternSet<"expand_math",
    "populateMathExpansionPatterns",
    "Expands the functions of the math dialect into arithmetic">;
def ApplyExpandNarrowFloatsOp : PatternSet<"expand_narrow_floats",
    "populateNarrowFloatPatterns",
    "Expands conversions of bf16, f8, f6 and f4 into integer operations">;

def ApplyToLinalgOp : Op<Transform_Dialect,
    "apply_conversion_patterns.hlo.to_linalg",
    [DeclareOpInterfaceMethods<ConversionPatternDescriptorOpInterface,
                               ["getTypeConverter"]>]> {
  let summary = "Lowers mhlo ops to Linalg on signless tensors";
  let cppNamespace = "::mlir::hlo";
  let assemblyFormat = "attr-dict";
}

#endif // HLO_PASSES_PIPELINES_TRANSFORM_PATTERNOPS_TD
