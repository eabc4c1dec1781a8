#ifndef HLO_PASSES_TARGET_MATH_PASSES_TD
#define HLO_PASSES_TARGET_MATH_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandMathPass : Pass<"hlo-expand-math"> {
  let summary = "Expands math functions and narrow-float conversions inline";
  let description = [{
    Replaces the transcendental ops of the math dialect, `math.rsqrt`,
    `math.round` and `arith.remf` by arithmetic and `math.fma`, and conversions
    to and from bf16 and the f8, f6 and f4 types by integer operations. Scalars
    and vectors are treated alike; ops on tensors stay.

    NaN, infinities, signed zeros and subnormals are kept. The expansions rely
    on each operation being rounded as written.
  }];
  let options = [
    Option<"functions", "functions", "bool", "true",
           "Expand the math functions">,
    Option<"narrowFloats", "narrow-floats", "bool", "true",
           "Expand the conversions of narrow floats">,
    Option<"avx512", "avx512", "bool", "false",
           "Use instructions of AVX-512 F and VL on vectors">,
  ];
  let dependentDialects = [
    "arith::ArithDialect", "LLVM::LLVMDialect", "math::MathDialect",
    "scf::SCFDialect", "vector::VectorDialect"
  ];
}

#endif // HLO_PASSES_TARGET_MATH_PASSES_TD
