// The custom calls of a program that go to FFI handlers, callbacks included.

#ifndef HLO_PLUGINS_PJRT_FOREIGNCALL_H
#define HLO_PLUGINS_PJRT_FOREIGNCALL_H

#include "mlir/IR/BuiltinOps.h"
#include "plugins/pjrt/ArrayType.h"
#include "plugins/pjrt/Ffi.h"

namespace mlir::hlo::pjrt {
/// One custom call. The code has only its index, so programs that differ only
/// in their locations can share code.
struct CallSite {
  std::string target, location;
  ffi::Handler_Bundle handlers = {};
  ffi::Attrs attributes = {};
  /// Set for a Python callback, which needs no handler.
  std::optional<uint64_t> callbackIndex;
  /// The operands, then the results.
  std::vector<ArrayType> types;
  size_t operandCount = 0;
  /// Pairs of indices into `types`: an operand, and the result in its memory.
  SmallVector<std::pair<size_t, size_t>> aliases;
  mutable ffi::State state;
};

class ForeignCalls {
public:
  /// Adds a site for each custom call that the compiler does not know, and
  /// marks those that have a handler for `hlo-lower-custom-calls`.
  LogicalResult collect(ModuleOp module, int deviceId);

  bool isEmpty() const { return sites.empty(); }
  const CallSite &getSite(size_t index) const { return sites[index]; }

private:
  std::vector<CallSite> sites;
  /// Holds the attributes.
  llvm::BumpPtrAllocator allocator;
};

/// The `RunOptions::userData` of a program that has foreign calls.
struct ForeignCallContext {
  const ForeignCalls &calls;
  ffi::Context ffiContext;
  /// Why a handler failed. The runtime's error has no code, and limited length.
  std::optional<Error> error;
};

/// For `CompileOptions::symbols`.
std::pair<std::string, const void *> getForeignCallSymbol();
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_FOREIGNCALL_H
