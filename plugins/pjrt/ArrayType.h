// The element type, shape and layout of an array.

#ifndef HLO_PLUGINS_PJRT_ARRAYTYPE_H
#define HLO_PLUGINS_PJRT_ARRAYTYPE_H

#include "mlir/IR/Types.h"
#include "plugins/pjrt/Errors.h"

namespace mlir::hlo::pjrt {
struct ElementType {
  /// These return null for a type that the plugin does not have.
  static const ElementType *find(ElementCode code);
  static const ElementType *find(StringRef name);
  static const ElementType *find(Type type);

  bool isToken() const { return name == "token"; }
  /// Each element has a byte of its own, in which it is the low bits.
  bool isSubByte() const { return bitWidth < 8; }
  size_t getByteCount() const { return (bitWidth + 7) / 8; }

  /// In MLIR's syntax.
  StringRef name;
  ElementCode code;
  /// `XLA_FFI_DataType`, or 0 if the FFI lacks the type.
  int ffiCode;
  unsigned bitWidth;
};

using Dimensions = SmallVector<int64_t, 4>;

/// The dimensions from the fastest varying to the slowest.
Dimensions getRowMajorLayout(size_t rank);
/// In XLA's syntax, such as "{1,0}".
std::string formatLayout(ArrayRef<int64_t> minorToMajor);

struct ArrayType {
  /// A null `layout` means row-major.
  static Expected<ArrayType> create(ElementCode code, ArrayRef<int64_t> shape,
                                    const Buffer_MemoryLayout *layout);
  /// Row-major. `type` must be a token, or a tensor with a static shape.
  static std::optional<ArrayType> create(Type type);

  /// Fails unless `layout` is a permutation of the dimensions.
  Status setLayout(ArrayRef<int64_t> layout);
  bool isRowMajor() const {
    return llvm::is_sorted(llvm::reverse(minorToMajor));
  }

  /// The shape of the row-major array that has the same bytes.
  Dimensions getStorageShape() const;
  Dimensions getByteStrides() const;
  size_t getByteCount() const;
  /// Such as "2x3xf32", with the layout if it is not row-major.
  std::string format() const;

  bool operator==(const ArrayType &) const = default;

  const ElementType *element;
  Dimensions shape, minorToMajor;
};

/// Copies a strided array in host memory to `destination`, which has the layout
/// of `type`, and clears the padding of sub-byte elements.
void copyElements(const ArrayType &type, void *destination, const void *source,
                  ArrayRef<int64_t> sourceByteStrides);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_ARRAYTYPE_H
