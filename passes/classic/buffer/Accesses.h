// Which buffers an op reads and writes.

#ifndef HLO_PASSES_CLASSIC_BUFFER_ACCESSES_H
#define HLO_PASSES_CLASSIC_BUFFER_ACCESSES_H

#include "mlir/IR/Operation.h"

namespace mlir::hlo {

/// The allocation or function argument that `buffer` is a view of, or null if
/// that is unknown. Different roots do not overlap.
Value getRoot(Value buffer);

/// The roots that an op and those inside it touch. To free is to write.
struct Accesses {
  SmallVector<Value> reads, writes;
  /// Whether it may touch anything else.
  bool unknown = false;
  /// Whether it may even change another buffer.
  bool writesUnknown = false;
};
Accesses getAccesses(Operation *op);

/// Whether `op` looks at no more of a buffer than its shape, or frees it.
bool ignoresContents(Operation *op);

/// Erases an allocation, and its deallocations, if nothing else uses it.
void eraseIfUnused(Value buffer);

} // namespace mlir::hlo

#endif // HLO_PASSES_CLASSIC_BUFFER_ACCESSES_H
