#include "plugins/pjrt/ArrayType.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "runtime/MemRef.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::hlo::pjrt {
// clang-format off
static constexpr ElementType kElementTypes[] = {
    {"i1", ElementCode(1), 1, 8},
    {"i8", ElementCode(2), 2, 8},
    {"i16", ElementCode(3), 3, 16},
    {"i32", ElementCode(4), 4, 32},
    {"i64", ElementCode(5), 5, 64},
    {"ui8", ElementCode(6), 6, 8},
    {"ui16", ElementCode(7), 7, 16},
    {"ui32", ElementCode(8), 8, 32},
    {"ui64", ElementCode(9), 9, 64},
    {"f16", ElementCode(10), 10, 16},
    {"f32", ElementCode(11), 11, 32},
    {"f64", ElementCode(12), 12, 64},
    {"bf16", ElementCode(13), 16, 16},
    {"complex<f32>", ElementCode(14), 15, 64},
    {"complex<f64>", ElementCode(15), 18, 128},
    {"f8E5M2", ElementCode(16), 19, 8},
    {"f8E4M3FN", ElementCode(17), 20, 8},
    {"f8E4M3B11FNUZ", ElementCode(18), 23, 8},
    {"f8E5M2FNUZ", ElementCode(19), 24, 8},
    {"f8E4M3FNUZ", ElementCode(20), 25, 8},
    {"i4", ElementCode(21), 21, 4},
    {"ui4", ElementCode(22), 22, 4},
    {"token", ElementCode(23), 17, 8},
    {"i2", ElementCode(24), 26, 2},
    {"ui2", ElementCode(25), 27, 2},
    {"f8E4M3", ElementCode(26), 28, 8},
    {"f8E3M4", ElementCode(27), 29, 8},
    {"f8E8M0FNU", ElementCode(28), 33, 8},
    {"f4E2M1FN", ElementCode(29), 32, 4},
    {"si1", ElementCode(30), 30, 1},
    {"ui1", ElementCode(31), 31, 1},
    {"f6E2M3FN", ElementCode(32), 0, 6},
    {"f6E3M2FN", ElementCode(33), 0, 6}};
// clang-format on

const ElementType *ElementType::find(ElementCode code) {
  size_t index = std::to_underlying(code) - 1;
  return index < std::size(kElementTypes) ? &kElementTypes[index] : nullptr;
}

const ElementType *ElementType::find(StringRef name) {
  for (const ElementType &element : kElementTypes)
    if (element.name == name)
      return &element;
  return nullptr;
}

const ElementType *ElementType::find(Type type) {
  SmallString<16> name;
  llvm::raw_svector_ostream(name) << type;
  return find(name);
}

Dimensions getRowMajorLayout(size_t rank) {
  return llvm::to_vector<4>(llvm::reverse(llvm::seq<int64_t>(rank)));
}

std::string formatLayout(ArrayRef<int64_t> minorToMajor) {
  std::string text = "{";
  llvm::raw_string_ostream os(text);
  llvm::interleave(minorToMajor, os, ",");
  return text + "}";
}

Expected<ArrayType> ArrayType::create(ElementCode code, ArrayRef<int64_t> shape,
                                      const Buffer_MemoryLayout *layout) {
  const ElementType *element = ElementType::find(code);
  if (!element)
    return createError(ErrorCode::Unimplemented, "PJRT_Buffer_Type ",
                       std::to_underlying(code), " is not supported");
  ArrayType type{element, Dimensions(shape), getRowMajorLayout(shape.size())};
  std::optional<int64_t> byteCount = element->getByteCount();
  for (int64_t size : shape)
    if (size < 0 || !(byteCount = llvm::checkedMul(*byteCount, size)))
      return createArgumentError("the size of an array of type ", type.format(),
                                 " is negative or overflows");
  if (!layout)
    return type;
  if (layout->type != Buffer_MemoryLayout::Tiled || layout->tiled.num_tiles)
    return createError(ErrorCode::Unimplemented,
                       "a layout must be an order of the dimensions, with no "
                       "tiles or strides");
  Status status = type.setLayout(
      {layout->tiled.minor_to_major, layout->tiled.minor_to_major_size});
  if (!status)
    return takeError(status);
  return type;
}

std::optional<ArrayType> ArrayType::create(Type type) {
  if (isa<stablehlo::TokenType>(type))
    return ArrayType{ElementType::find("token"), {}, {}};
  auto tensor = dyn_cast<RankedTensorType>(type);
  const ElementType *element =
      tensor ? ElementType::find(tensor.getElementType()) : nullptr;
  if (!element || !tensor.hasStaticShape())
    return std::nullopt;
  return ArrayType{element, Dimensions(tensor.getShape()),
                   getRowMajorLayout(tensor.getRank())};
}

Status ArrayType::setLayout(ArrayRef<int64_t> layout) {
  if (layout.size() != shape.size() || !isPermutationVector(layout))
    return createArgumentError("the layout ", formatLayout(layout),
                               " is not an order of the dimensions of ",
                               format());
  minorToMajor.assign(layout.begin(), layout.end());
  return {};
}

Dimensions ArrayType::getStorageShape() const {
  if (element->isToken())
    return {0};
  return llvm::map_to_vector<4>(llvm::reverse(minorToMajor),
                                [&](int64_t dim) { return shape[dim]; });
}

Dimensions ArrayType::getByteStrides() const {
  Dimensions strides(shape.size());
  int64_t stride = element->getByteCount();
  for (int64_t dim : minorToMajor) {
    strides[dim] = stride;
    stride *= shape[dim];
  }
  return strides;
}

size_t ArrayType::getByteCount() const {
  return element->isToken() ? 0
                            : element->getByteCount() * llvm::product_of(shape);
}

std::string ArrayType::format() const {
  std::string text;
  for (int64_t size : shape)
    text += std::to_string(size) + "x";
  text += element->name;
  return isRowMajor() ? text : text + formatLayout(minorToMajor);
}

void copyElements(const ArrayType &type, void *destination, const void *source,
                  ArrayRef<int64_t> sourceByteStrides) {
  size_t byteCount = type.getByteCount();
  if (!byteCount)
    return;
  // The dimensions that are contiguous in both arrays become one element.
  int64_t blockBytes = type.element->getByteCount();
  ArrayRef<int64_t> outer = type.minorToMajor;
  while (!outer.empty() && (type.shape[outer.front()] == 1 ||
                            sourceByteStrides[outer.front()] == blockBytes))
    blockBytes *= type.shape[outer.consume_front()];

  // Memrefs of bytes, since a stride need not be a multiple of the element.
  auto createDescriptor = [&](const void *data, ArrayRef<int64_t> strides) {
    SmallVector<int64_t> words = {0, reinterpret_cast<int64_t>(data), 0};
    for (int64_t dim : llvm::reverse(outer))
      words.push_back(type.shape[dim]);
    words.push_back(blockBytes);
    for (int64_t dim : llvm::reverse(outer))
      words.push_back(strides[dim]);
    words.push_back(1);
    return words;
  };
  SmallVector<int64_t> from = createDescriptor(source, sourceByteStrides);
  SmallVector<int64_t> to =
      createDescriptor(destination, type.getByteStrides());
  auto getView = [&](SmallVector<int64_t> &words) {
    return hlo_runtime::UnrankedMemRef{
        static_cast<int64_t>(outer.size()) + 1,
        reinterpret_cast<hlo_runtime::MemRefHeader *>(words.data())};
  };
  hlo_runtime::UnrankedMemRef fromView = getView(from), toView = getView(to);
  hlo_runtime::memrefCopy(1, &fromView, &toView);

  if (type.element->isSubByte())
    for (uint8_t &byte :
         MutableArrayRef(static_cast<uint8_t *>(destination), byteCount))
      byte &= (1 << type.element->bitWidth) - 1;
}
} // namespace mlir::hlo::pjrt
