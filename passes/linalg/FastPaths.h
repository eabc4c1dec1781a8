// Quicker lowerings for common cases of some ops. `fast-paths=false` turns
// them off.

#ifndef HLO_PASSES_LINALG_FASTPATHS_H
#define HLO_PASSES_LINALG_FASTPATHS_H

#include "dialects/mhlo/MhloOps.h"
#include "passes/linalg/Window.h"

namespace mlir::hlo::lowering {

/// Takes updates in order only along the axes where they may collide. The
/// operands are lowered and checked, and the combiner is scalar code.
Values emitScatterKernel(LinalgBuilder &b, mhlo::ScatterOp op,
                         ValueRange inputs, Value indices, ValueRange updates);

/// As emitReduceWindow, but a cumulative reduction takes linear time.
Values emitScanOrReduceWindow(LinalgBuilder &b, ValueRange operands,
                              ValueRange originals, const Window &window,
                              Region &body);

/// Whether a convolution is large, and spends most of its work on the holes of
/// a dilated input. If that input is dilated, a remark at `loc` says why not.
bool gainsFromPhases(Location loc, mhlo::ConvDimensionNumbersAttr numbers,
                     Value input, Value kernel, const Window &window);

/// Results that are a dilation apart meet the input with the same taps of the
/// kernel. `convolve` computes each such phase, on the undilated input.
Value convolveByPhases(
    LinalgBuilder &b, mhlo::ConvDimensionNumbersAttr numbers, Value input,
    Value kernel, const Window &window,
    function_ref<Value(Value taps, const Window &)> convolve);

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_LINALG_FASTPATHS_H
