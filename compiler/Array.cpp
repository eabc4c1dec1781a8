#include "compiler/Array.h"

#include "runtime/MemRef.h"
#include "runtime/Runtime.h"

using namespace mlir;
using namespace mlir::hlo;

size_t hlo::getElementBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getElementBytes(complex.getElementType());
  if (type.isIndex())
    return 8;
  if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() > 64)
    return 0;
  return llvm::PowerOf2Ceil(llvm::divideCeil(type.getIntOrFloatBitWidth(), 8));
}

std::optional<size_t> hlo::getArrayBytes(Type elementType,
                                         ArrayRef<int64_t> shape) {
  int64_t bytes = getElementBytes(elementType);
  // An empty array has strides too.
  for (int64_t size : shape)
    if (size < 0 || llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
      return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}

SmallVector<int64_t> hlo::getRowMajorStrides(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size(), 1);
  for (size_t dim = shape.size(); dim > 1; --dim)
    strides[dim - 2] = strides[dim - 1] * shape[dim - 1];
  return strides;
}

static std::string describeShape(ArrayRef<int64_t> shape, Type elementType) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (int64_t size : shape)
    os << (ShapedType::isDynamic(size) ? "?" : std::to_string(size)) << 'x';
  os << elementType;
  return text;
}

std::string hlo::describeType(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (shaped && shaped.hasRank())
    return describeShape(shaped.getShape(), shaped.getElementType());
  return (shaped ? "*x" : "") + describeShape({}, getElementTypeOrSelf(type));
}

std::string Array::describe() const {
  return describeShape(shape, elementType);
}

llvm::Expected<Array> Array::allocate(Type elementType,
                                      ArrayRef<int64_t> shape) {
  Array array{elementType, llvm::to_vector(shape), nullptr};
  if (!getElementBytes(elementType))
    return makeError("arrays cannot hold the type ", elementType);
  if (shape.size() > 64)
    return makeError("an array cannot have ", shape.size(),
                     " dimensions; 64 is the most");
  std::optional<size_t> bytes = getArrayBytes(elementType, shape);
  if (!bytes)
    return makeError("the size of ", array.describe(), " overflows");
  void *block = hlo_try_alloc(*bytes);
  if (!block)
    return makeError("out of memory: ", array.describe(), " takes ", *bytes,
                     " bytes");
  array.data.reset(static_cast<char *>(block), hlo_free);
  return array;
}

llvm::Expected<Array> Array::gather(Type elementType, ArrayRef<int64_t> shape,
                                    const char *start,
                                    ArrayRef<int64_t> strides) {
  llvm::Expected<Array> array = allocate(elementType, shape);
  if (!array)
    return array;
  auto describe = [&](const char *data, ArrayRef<int64_t> steps) {
    SmallVector<int64_t> words = {0, reinterpret_cast<int64_t>(data), 0};
    words.append(shape.begin(), shape.end());
    words.append(steps.begin(), steps.end());
    return words;
  };
  auto view = [&](SmallVector<int64_t> &words) {
    return hlo_runtime::UnrankedMemRef{
        int64_t(shape.size()),
        reinterpret_cast<hlo_runtime::MemRefHeader *>(words.data())};
  };
  auto fromWords = describe(start, strides);
  auto toWords = describe(array->data.get(), getRowMajorStrides(shape));
  auto from = view(fromWords), to = view(toWords);
  hlo_runtime::memrefCopy(getElementBytes(elementType), &from, &to);
  return array;
}

llvm::Expected<Array> Array::fromBuffer(Type elementType,
                                        hlo_runtime::Buffer buffer) {
  if (!buffer.getDevice()->isHost())
    if (llvm::Error error =
            toLLVMExpected(buffer.copyTo(hlo_runtime::Device::getHost()))
                .moveInto(buffer))
      return error;
  auto owner = std::make_shared<hlo_runtime::Buffer>(std::move(buffer));
  return Array{elementType,
               llvm::to_vector_of<int64_t>(owner->getShape()),
               {owner, static_cast<char *>(owner->getData())}};
}

hlo_runtime::Buffer Array::getBufferView() const {
  return hlo_runtime::Buffer::wrap(hlo_runtime::Device::getHost(),
                                   getElementBytes(elementType), shape,
                                   data.get());
}

size_t Array::getNumBytes() const {
  return getNumElements() * getElementBytes(elementType);
}

void Array::clearPadding() {
  if (!elementType.isIntOrFloat() || elementType.getIntOrFloatBitWidth() >= 8)
    return;
  char mask = (1 << elementType.getIntOrFloatBitWidth()) - 1;
  for (char &byte : MutableArrayRef(data.get(), getNumBytes()))
    byte &= mask;
}

/// Files and literals do not tell index from i64, or si32 from i32.
static Type getStoredType(Type type) {
  if (type.isIndex())
    return IntegerType::get(type.getContext(), 64);
  if (type.isSignedInteger())
    return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
  return type;
}

bool Array::fits(Type type) const {
  Type expected = getElementTypeOrSelf(type);
  if (elementType != expected &&
      getStoredType(elementType) != getStoredType(expected))
    return false;
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return shape.empty();
  return !shaped.hasRank() ||
         succeeded(verifyCompatibleShape(shape, shaped.getShape()));
}
