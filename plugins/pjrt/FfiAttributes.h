// A custom call's attributes, as an FFI handler reads them.

#ifndef HLO_PLUGINS_PJRT_FFIATTRIBUTES_H
#define HLO_PLUGINS_PJRT_FFIATTRIBUTES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "plugins/pjrt/Ffi.h"

namespace mlir::hlo::pjrt::ffi {
/// Copies `attributes` into `allocator`. `emitError` reports one of a kind that
/// the FFI lacks.
FailureOr<Attrs>
convertAttributes(DictionaryAttr attributes, llvm::BumpPtrAllocator &allocator,
                  function_ref<InFlightDiagnostic()> emitError);
} // namespace mlir::hlo::pjrt::ffi

#endif // HLO_PLUGINS_PJRT_FFIATTRIBUTES_H
