// What `jax.export.Exported.serialize()` writes: a FlatBuffer that holds a
// portable artifact.

#ifndef HLO_COMPILER_JAXEXPORT_H
#define HLO_COMPILER_JAXEXPORT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::hlo {
struct JaxExport {
  /// The format has no magic number, but no MLIR file starts as it does.
  static bool hasPlausibleStart(StringRef contents);
  /// Gives nothing for another format, or a file that is cut short or corrupt.
  static std::optional<JaxExport> parse(StringRef contents);

  StringRef bytecode;
  /// The arguments of the Python function, and the indices of those that the
  /// module takes. JAX leaves out the unused ones.
  size_t argumentCount = 0;
  SmallVector<size_t> keptArguments;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_JAXEXPORT_H
