// Creates the plugin's errors, and converts those of LLVM and of the runtime.

#ifndef HLO_PLUGINS_PJRT_ERRORS_H
#define HLO_PLUGINS_PJRT_ERRORS_H

#include "plugins/pjrt/Api.h"
#include "llvm/Support/Error.h"

namespace mlir::hlo::pjrt {
/// An error whose message is the `parts`, streamed one after another.
template <typename... Parts>
std::unexpected<Error> createError(ErrorCode code, const Parts &...parts) {
  std::string message;
  llvm::raw_string_ostream os(message);
  (os << ... << parts);
  return std::unexpected(Error(code, std::move(message)));
}

template <typename... Parts>
std::unexpected<Error> createArgumentError(const Parts &...parts) {
  return createError(ErrorCode::InvalidArgument, parts...);
}

/// The error of a failed `Expected` of the plugin or of the runtime.
template <typename Result>
std::unexpected<Error> takeError(Result &result) {
  return std::unexpected<Error>(std::move(result.error()));
}

/// An event that is ready, with `status`.
Event createReadyEvent(hlo_runtime::Status status);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_ERRORS_H
