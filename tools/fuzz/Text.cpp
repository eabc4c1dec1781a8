// Parses and verifies the input. What is valid must come back from its custom
// syntax, and if it is vhlo, must not crash the conversion to stablehlo.

#include "compiler/Source.h"
#include "mlir/IR/Verifier.h"
#include "passes/frontend/portable/Passes.h"
#include "tools/fuzz/Fuzzer.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef text = asText(data, size);
  if (errorToBool(checkSource({text, "input"})))
    return 0;
  OwningOpRef<ModuleOp> module = parseUnverified(text, getFreshContext());
  if (!module || !hasOnlyOwnOps(*module) || failed(verify(*module)))
    return 0;
  checkRoundTrip(*module);
  if (text.contains("vhlo.") && succeeded(deserialize(*module)))
    checkRoundTrip(*module);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Random random(seed);
  StringRef text = asText(data, size);
  // Most changes to bytes only try MLIR's lexer.
  if (random.oneIn(30))
    return LLVMFuzzerMutate(data, size, maxSize);
  OwningOpRef<ModuleOp> module;
  if (!random.oneIn(3))
    module = parseUnverified(text, getFreshContext());
  if (!module)
    return copyOut(mutateTokens(text, text, random), data, maxSize);
  do
    mutateIR(*module, random);
  while (random.oneIn(3));
  return copyOut(print(*module, Syntax::Generic), data, maxSize);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size,
                                            const uint8_t *other,
                                            size_t otherSize, uint8_t *out,
                                            size_t maxSize, unsigned seed) {
  Random random(seed);
  return copyOut(
      mutateTokens(asText(data, size), asText(other, otherSize), random), out,
      maxSize);
}
