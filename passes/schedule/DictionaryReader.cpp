#include "passes/schedule/DictionaryReader.h"

#include "mlir/IR/BuiltinTypes.h"
#include "passes/support/Spelling.h"

using namespace mlir;
using namespace mlir::hlo;

static std::optional<int64_t> getIntegerValue(Attribute attribute) {
  auto integer = dyn_cast<IntegerAttr>(attribute);
  if (!integer || isa<BoolAttr>(attribute))
    return std::nullopt;
  if (!integer.getType().isUnsignedInteger())
    return integer.getValue().trySExtValue();
  return integer.getValue().getLimitedValue(INT64_MAX);
}

/// Takes `[1, 2]`, `array<i64: 1, 2>` and `array<i32: 1, 2>`.
static std::optional<SmallVector<int64_t>> getIntegerValues(Attribute list) {
  if (auto dense = dyn_cast<DenseI64ArrayAttr>(list))
    return llvm::to_vector_of<int64_t>(dense.asArrayRef());
  if (auto dense = dyn_cast<DenseI32ArrayAttr>(list))
    return llvm::to_vector_of<int64_t>(dense.asArrayRef());
  auto array = dyn_cast<ArrayAttr>(list);
  if (!array)
    return std::nullopt;
  SmallVector<int64_t> values;
  for (Attribute element : array) {
    std::optional<int64_t> value = getIntegerValue(element);
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

Attribute DictionaryReader::readAttribute(StringRef key) {
  if (!llvm::is_contained(knownKeys, key))
    knownKeys.push_back(key.str());
  return dictionary.get(key);
}

InFlightDiagnostic DictionaryReader::emitError(StringRef key) {
  hasFailed = true;
  std::string value;
  llvm::raw_string_ostream os(value);
  if (Attribute attribute = dictionary.get(key))
    attribute.print(os, /*elideType=*/isa<IntegerAttr>(attribute));
  else
    os << "not given";
  return mlir::emitError(loc)
         << name << ": " << key << " is " << value << ", but ";
}

std::optional<bool> DictionaryReader::readBool(StringRef key) {
  Attribute attribute = readAttribute(key);
  if (auto value = dyn_cast_if_present<BoolAttr>(attribute))
    return value.getValue();
  if (attribute)
    emitError(key) << "must be true or false";
  return std::nullopt;
}

std::optional<int64_t> DictionaryReader::readInteger(StringRef key, int64_t min,
                                                     int64_t max) {
  Attribute attribute = readAttribute(key);
  if (!attribute)
    return std::nullopt;
  std::optional<int64_t> value = getIntegerValue(attribute);
  if (value && min <= *value && *value <= max)
    return value;
  emitError(key) << "must be an integer from " << min << " to " << max;
  return std::nullopt;
}

std::optional<StringRef>
DictionaryReader::readChoice(StringRef key, ArrayRef<StringRef> choices) {
  Attribute attribute = readAttribute(key);
  auto value = dyn_cast_if_present<StringAttr>(attribute);
  if (value && llvm::is_contained(choices, value.getValue()))
    return value.getValue();
  if (attribute)
    emitError(key) << "must be " << (choices.size() > 1 ? "one of \"" : "\"")
                   << llvm::join(choices, "\", \"") << "\"";
  return std::nullopt;
}

std::optional<SmallVector<int64_t>>
DictionaryReader::readIntegers(StringRef key, size_t count, int64_t min,
                               int64_t max, const Twine &meaning) {
  Attribute attribute = readAttribute(key);
  if (!attribute)
    return std::nullopt;
  std::optional<SmallVector<int64_t>> values = getIntegerValues(attribute);
  if (!values || values->size() != count) {
    emitError(key) << "must be a list of " << count
                   << (count == 1 ? " integer" : " integers")
                   << (meaning.isTriviallyEmpty() ? "" : ": ") << meaning.str();
    return std::nullopt;
  }
  for (int64_t value : *values)
    if (value < min || value > max) {
      emitError(key) << value << " is outside the range from " << min << " to "
                     << max;
      return std::nullopt;
    }
  return values;
}

std::optional<SmallVector<DictionaryAttr>>
DictionaryReader::readDictionaries(StringRef key, size_t count) {
  Attribute attribute = readAttribute(key);
  auto array = dyn_cast_if_present<ArrayAttr>(attribute);
  if (array && array.size() == count &&
      llvm::all_of(array, llvm::IsaPred<DictionaryAttr>))
    return llvm::to_vector(array.getAsRange<DictionaryAttr>());
  if (attribute)
    emitError(key) << "must be a list of " << count
                   << (count == 1 ? " dictionary" : " dictionaries");
  return std::nullopt;
}

LogicalResult DictionaryReader::finish() {
  for (NamedAttribute entry : dictionary) {
    if (llvm::is_contained(knownKeys, entry.getName().getValue()))
      continue;
    hasFailed = true;
    mlir::emitError(loc) << name << ": "
                         << describeUnknownName(
                                "key", entry.getName(),
                                llvm::to_vector_of<StringRef>(knownKeys));
  }
  return failure(hasFailed);
}
