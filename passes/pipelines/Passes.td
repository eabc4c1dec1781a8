#ifndef HLO_PASSES_PIPELINES_PASSES_TD
#define HLO_PASSES_PIPELINES_PASSES_TD

include "passes/linalg/ToLinalgPass.td"

def StablehloLegalizeToLinalgPass
    : ToLinalgPass<"stablehlo-legalize-to-linalg", "true"> {
  let summary = "Lower stablehlo to upstream dialects on signless tensors";
  let description = [{
    Converts to mhlo and does what `hlo-legalize-to-linalg` does. On a module,
    it first expands composites, chlo ops, quantized types and the custom calls
    that the runtime implements. An op that has no lowering is an error.

    A loop writes each new value over the one that it carries, as
    `one-shot-bufferize` requires by default. Only a loop whose dynamic sizes may
    change needs that pass's `allow-return-allocs-from-loops`. Conversions of f8,
    f6 and f4, which stock MLIR cannot lower, become integer arithmetic.

    Example:

    ```mlir
    func.func @f(%x: tensor<?x4xui8>, %y: tensor<4xui8>) -> tensor<?xi32> {
      %0 = stablehlo.dot %x, %y : (tensor<?x4xui8>, tensor<4xui8>) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    }
    ```
  }];
}

#endif // HLO_PASSES_PIPELINES_PASSES_TD
