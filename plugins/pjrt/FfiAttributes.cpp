#include "plugins/pjrt/FfiAttributes.h"

#include "mlir/IR/BuiltinTypes.h"
#include "plugins/pjrt/ArrayType.h"

namespace mlir::hlo::pjrt::ffi {
static const ByteSpan *copyString(StringRef text,
                                  llvm::BumpPtrAllocator &allocator) {
  return new (allocator) ByteSpan{text.copy(allocator).data(), text.size()};
}

/// The numbers of a scalar or of a dense array, if the FFI has their type.
static std::optional<Array> copyNumbers(Attribute attribute,
                                        llvm::BumpPtrAllocator &allocator) {
  if (isa<IntegerAttr, FloatAttr>(attribute))
    attribute = DenseElementsAttr::get(
        RankedTensorType::get({}, cast<TypedAttr>(attribute).getType()),
        attribute);
  auto array = dyn_cast<DenseArrayAttr>(attribute);
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute);
  if (!array && !dense)
    return std::nullopt;
  const ElementType *element = ElementType::find(
      array ? array.getElementType() : dense.getElementType());
  if (!element || !element->ffiCode || element->isSubByte())
    return std::nullopt;

  size_t count = array ? array.size() : dense.size();
  size_t elementBytes = element->getByteCount();
  auto *data = static_cast<char *>(
      allocator.Allocate(count * elementBytes, alignof(std::max_align_t)));
  if (dense && dense.getElementType().isInteger(1))
    llvm::copy(dense.getValues<bool>(), data);
  else if (dense && dense.isSplat())
    for (size_t index = 0; index < count; ++index)
      llvm::copy(dense.getRawData(), data + index * elementBytes);
  else
    llvm::copy(array ? array.getRawData() : dense.getRawData(), data);
  return Array{element->ffiCode, count, data};
}

FailureOr<Attrs>
convertAttributes(DictionaryAttr attributes, llvm::BumpPtrAllocator &allocator,
                  function_ref<InFlightDiagnostic()> emitError) {
  size_t count = attributes.size();
  auto *kinds = allocator.Allocate<AttributeKind>(count);
  auto *names = allocator.Allocate<const ByteSpan *>(count);
  auto *values = allocator.Allocate<const void *>(count);
  // Both a dictionary and the FFI order the entries by name.
  for (auto [index, entry] : llvm::enumerate(attributes)) {
    names[index] = copyString(entry.getName(), allocator);
    Attribute value = entry.getValue();
    if (auto string = dyn_cast<StringAttr>(value)) {
      kinds[index] = AttributeKind::String;
      values[index] = copyString(string, allocator);
    } else if (auto dictionary = dyn_cast<DictionaryAttr>(value)) {
      FailureOr<Attrs> nested =
          convertAttributes(dictionary, allocator, emitError);
      if (failed(nested))
        return failure();
      kinds[index] = AttributeKind::Dictionary;
      values[index] = new (allocator) Attrs(*nested);
    } else if (std::optional<Array> numbers = copyNumbers(value, allocator);
               !numbers) {
      return emitError() << "Unsupported attribute type for attribute "
                         << entry.getName() << " = " << value
                         << "; an FFI handler takes numbers, arrays of them, "
                            "strings and dictionaries";
    } else if (isa<IntegerAttr, FloatAttr>(value)) {
      kinds[index] = AttributeKind::Scalar;
      values[index] = new (allocator) Scalar{numbers->dtype, numbers->data};
    } else {
      kinds[index] = AttributeKind::Array;
      values[index] = new (allocator) Array(*numbers);
    }
  }
  return Attrs{sizeof(Attrs), nullptr, static_cast<int64_t>(count),
               kinds,         names,   values};
}
} // namespace mlir::hlo::pjrt::ffi
