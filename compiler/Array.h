// The arguments and results of a compiled function.

#ifndef HLO_COMPILER_ARRAY_H
#define HLO_COMPILER_ARRAY_H

#include "mlir/IR/BuiltinTypes.h"
#include "runtime/Buffer.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace mlir::hlo {
/// A dense row-major array in host memory. Copies share the elements. A type
/// narrower than a byte lies in the low bits of one.
struct Array {
  Type elementType;
  SmallVector<int64_t> shape;
  std::shared_ptr<char> data;

  /// Uninitialized memory from the runtime's allocator.
  static llvm::Expected<Array> allocate(Type elementType,
                                        ArrayRef<int64_t> shape);
  /// A dense copy of a view whose `strides` count elements.
  static llvm::Expected<Array> gather(Type elementType, ArrayRef<int64_t> shape,
                                      const char *start,
                                      ArrayRef<int64_t> strides);

  /// Shares the memory of a host buffer, and copies any other.
  static llvm::Expected<Array> fromBuffer(Type elementType,
                                          hlo_runtime::Buffer buffer);
  /// A host buffer that no call overwrites, unless as a memref. It does not own
  /// the elements.
  hlo_runtime::Buffer getBufferView() const;

  int64_t getNumElements() const { return ShapedType::getNumElements(shape); }
  size_t getNumBytes() const;

  /// Clears the bits of each byte that a narrow type does not use.
  void clearPadding();

  /// Whether the array can stand for a tensor, memref or scalar of `type`.
  bool fits(Type type) const;

  /// Such as "2x3xf32".
  std::string describe() const;
};

/// A token is lowered to an empty tensor.
inline constexpr int64_t kTokenShape[] = {0};

/// Bytes an element, or 0 for a type that arrays cannot hold.
size_t getElementBytes(Type elementType);

/// The size of an array, unless it overflows or a dimension is negative.
std::optional<size_t> getArrayBytes(Type elementType, ArrayRef<int64_t> shape);

SmallVector<int64_t> getRowMajorStrides(ArrayRef<int64_t> shape);

/// Such as "2x?xf32" for a tensor or memref, and "f32" for a scalar.
std::string describeType(Type type);

/// An error whose text is the arguments, streamed one after another.
template <typename... Parts>
llvm::Error makeError(const Parts &...parts) {
  std::string text;
  llvm::raw_string_ostream os(text);
  (os << ... << parts);
  return llvm::createStringError(text);
}

template <typename T>
llvm::Expected<T> toLLVMExpected(hlo_runtime::Expected<T> value) {
  if (!value)
    return makeError(value.error().message);
  return std::move(*value);
}
} // namespace mlir::hlo

#endif // HLO_COMPILER_ARRAY_H
