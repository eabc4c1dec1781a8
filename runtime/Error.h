// Errors as values.

#ifndef HLO_RUNTIME_ERROR_H
#define HLO_RUNTIME_ERROR_H

#include <expected>
#include <string>

namespace hlo_runtime {
struct Error {
  std::string message;
};

template <typename T>
using Expected = std::expected<T, Error>;
using Status = Expected<void>;

inline std::unexpected<Error> createError(std::string message) {
  return std::unexpected(Error{std::move(message)});
}
} // namespace hlo_runtime

#endif // HLO_RUNTIME_ERROR_H
