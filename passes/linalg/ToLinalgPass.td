#ifndef HLO_PASSES_LINALG_TOLINALGPASS_TD
#define HLO_PASSES_LINALG_TOLINALGPASS_TD

include "mlir/Pass/PassBase.td"

class ToLinalgPass<string flag, string capturesByDefault> : Pass<flag> {
  list<Option> commonOptions = [
    Option<"enablePrimitiveOps", "enable-primitive-ops", "bool", "false",
           "Prefer linalg.map, broadcast and transpose to linalg.generic">,
    Option<"enableSparseOps", "enable-sparse-ops", "bool", "false",
           "Concatenate sparse tensors with sparse_tensor.concatenate">,
    Option<"captureScalarInputs", "capture-scalar-inputs", "bool",
           capturesByDefault,
           "Read a rank-0 operand of an elementwise op before the loops">,
  ];
  let options = commonOptions;
}

#endif // HLO_PASSES_LINALG_TOLINALGPASS_TD
