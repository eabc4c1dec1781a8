// The element types for which each routine that moves tensors has a variant.

#ifndef HLO_RUNTIME_COLLECTIVES_CARRIERS_H
#define HLO_RUNTIME_COLLECTIVES_CARRIERS_H

#include "runtime/library/Buffer.h"

#include <span>

/// Applies `DEFINE` to each type's name in MLIR, and to a C type of its size.
#define HLO_FOR_EACH_CARRIER(DEFINE)                                           \
  DEFINE(i8, int8_t)                                                           \
  DEFINE(i16, int16_t)                                                         \
  DEFINE(i32, int32_t)                                                         \
  DEFINE(i64, int64_t)                                                         \
  DEFINE(bf16, int16_t)                                                        \
  DEFINE(f16, int16_t)                                                         \
  DEFINE(f32, int32_t)                                                         \
  DEFINE(f64, int64_t)

namespace hlo_runtime {
template <typename T>
std::span<char> getBytes(const Buffer<T> *buffer) {
  return {reinterpret_cast<char *>(buffer->data + buffer->offset),
          buffer->size * sizeof(T)};
}
} // namespace hlo_runtime

#endif // HLO_RUNTIME_COLLECTIVES_CARRIERS_H
