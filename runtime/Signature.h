// What a compiled function takes and returns.

#ifndef HLO_RUNTIME_SIGNATURE_H
#define HLO_RUNTIME_SIGNATURE_H

#include "runtime/Error.h"

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace hlo_runtime {
struct ValueType {
  enum class Kind {
    Tensor,
    /// The function may write to an argument, and the caller sees that.
    MemRef,
    /// A number, passed in a host buffer of rank 0.
    Scalar,
    /// As an argument any buffer, even a null one; as a result an empty one.
    Token
  };
  static constexpr int64_t kDynamic = -1;

  bool hasStaticShape() const;
  bool matchesShape(std::span<const int64_t> actualShape) const;
  /// 0 unless the shape is static.
  uint64_t getByteCount() const;
  /// Such as "2x?xf32".
  std::string format() const;

  Kind kind = Kind::Tensor;
  /// In MLIR's syntax, such as "ui8" or "complex<f32>". Empty for a token.
  std::string elementType;
  uint64_t elementBytes = 0;
  bool hasRank = true;
  /// A token is an empty vector, of shape {0}.
  std::vector<int64_t> shape;
  /// Whether the function may overwrite the argument, or return its memory.
  bool isDonated = false;
};

/// A tuple is passed as its leaves.
struct Signature {
  std::string serialize() const;
  static Expected<Signature> deserialize(std::string_view bytes);

  std::string name;
  std::vector<ValueType> arguments, results;
  /// The size of the memory plan's arena.
  uint64_t temporaryBytes = 0;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_SIGNATURE_H
