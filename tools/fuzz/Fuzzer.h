// What the fuzz targets share. docs/how-to/fuzzing.md says how to run them.

#ifndef HLO_TOOLS_FUZZ_FUZZER_H
#define HLO_TOOLS_FUZZ_FUZZER_H

#include "mlir/IR/BuiltinOps.h"

#include <cstdlib>
#include <random>

/// libFuzzer's own mutations.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace mlir::hlo::fuzz {
inline StringRef asText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Ends the process unless `holds`, so that libFuzzer saves the input.
inline void require(bool holds, const Twine &errorMessage) {
  if (holds)
    return;
  llvm::errs() << "error: " << errorMessage << "\n";
  std::abort();
}

/// Puts a mutation's result in libFuzzer's buffer, and returns its size.
inline size_t copyOut(StringRef bytes, uint8_t *data, size_t maxSize) {
  return llvm::copy(bytes.take_front(maxSize), data) - data;
}

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  size_t below(size_t count) { return engine() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }

  template <typename Range>
  auto pick(const Range &range) {
    return *std::next(std::begin(range), below(llvm::range_size(range)));
  }

  /// A small number, or one at the edge of some type's range.
  int64_t integer() {
    if (!oneIn(3))
      return int64_t(below(7)) - 1;
    uint64_t power = uint64_t(1) << pick(std::array{7, 16, 31, 32, 62, 63, 63});
    return (oneIn(4) ? -power : power) + below(3) - 1;
  }

private:
  std::mt19937 engine;
};

/// All but vhlo, whose ops are not registered.
inline constexpr StringRef kOwnDialects[] = {"check",  "chlo",  "disc_ral",
                                             "kernel", "lmhlo", "lmhlo_gpu",
                                             "mhlo",   "sdy",   "stablehlo"};

/// A context with this project's dialects, which prints its diagnostics to
/// nowhere. It is replaced now and then, since a context never frees anything.
MLIRContext &getFreshContext();

/// Whether each op in `root` is this project's, or one of the few that hold
/// those together. The other dialects' faults are not ours to find.
bool hasOnlyOwnOps(Operation *root);

/// Null if `text` does not parse, or is known to crash MLIR's own syntax.
OwningOpRef<ModuleOp> parseUnverified(StringRef text, MLIRContext &context);

/// The custom syntax needs a valid op.
enum class Syntax { Custom, Generic };
std::string print(Operation *op, Syntax syntax);

/// Requires a valid module to come back unchanged from its custom syntax.
void checkRoundTrip(ModuleOp module);

/// Changes a token or a list entry, often to one that `donor` has.
std::string mutateTokens(StringRef text, StringRef donor, Random &random);

/// Changes a type, an attribute or the make-up of an op, without regard to its
/// constraints. The result can still be written in the generic syntax.
void mutateIR(ModuleOp module, Random &random);
} // namespace mlir::hlo::fuzz

#endif // HLO_TOOLS_FUZZ_FUZZER_H
