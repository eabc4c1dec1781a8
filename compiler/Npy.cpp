#include "compiler/Npy.h"

#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr llvm::StringLiteral kMagic = "\x93NUMPY";

/// NumPy's name of a type, without the byte order: "f4", or "V2" for bytes.
static std::string getTypeCode(Type type) {
  size_t bytes = getElementBytes(type);
  char kind = 'V';
  if (type.isInteger(1))
    kind = 'b';
  else if (type.isIndex() || type.isInteger(8 * bytes))
    kind = type.isUnsignedInteger() ? 'u' : 'i';
  else if (type.isF16() || type.isF32() || type.isF64())
    kind = 'f';
  else if (auto complex = dyn_cast<ComplexType>(type);
           complex && isa<Float32Type, Float64Type>(complex.getElementType()))
    kind = 'c';
  return kind + std::to_string(bytes);
}

static llvm::Expected<Type> getElementType(StringRef code, Type expected) {
  // ml_dtypes gives f8E5M2 the kind of a float.
  if (code == "f1" && isa<Float8E5M2Type>(expected))
    return expected;
  if (code == getTypeCode(expected))
    return expected;
  Builder b(expected.getContext());
  SmallVector<Type> known = {b.getI1Type(),
                             b.getF16Type(),
                             b.getF32Type(),
                             b.getF64Type(),
                             ComplexType::get(b.getF32Type()),
                             ComplexType::get(b.getF64Type())};
  for (unsigned width : {8, 16, 32, 64})
    known.append({b.getIntegerType(width), b.getIntegerType(width, false)});
  for (Type type : known)
    if (code == getTypeCode(type))
      return type;
  if (code.starts_with("O"))
    return makeError(
        "it holds pickled Python objects; save an array of numbers");
  return makeError("its dtype '", code, "' cannot be read as ", expected);
}

namespace {
struct Header {
  StringRef type;
  bool isFortranOrder;
  SmallVector<int64_t> shape;
};
} // namespace

/// The text after `'key':` in the header, which is a Python dictionary.
static StringRef findValue(StringRef text, StringRef key) {
  StringRef rest = text.split(key).second.drop_while(
      [](char c) { return c == '\'' || c == '"' || c == ' '; });
  return rest.consume_front(":") ? rest.ltrim() : "";
}

static llvm::Expected<Header> parseHeader(StringRef text) {
  StringRef type = findValue(text, "descr"), shape = findValue(text, "shape"),
            order = findValue(text, "fortran_order");
  if (type.starts_with("["))
    return makeError("it holds records; save an array of numbers");
  Header header;
  header.isFortranOrder = order.starts_with("True");
  if (type.empty() || !shape.consume_front("(") || !shape.contains(')') ||
      !(header.isFortranOrder || order.starts_with("False")))
    return makeError("its header is damaged");
  header.type = type.drop_front().split(type.front()).first;
  SmallVector<StringRef> sizes;
  llvm::SplitString(shape.split(')').first, sizes, ", L");
  for (StringRef size : sizes)
    if (size.getAsInteger(10, header.shape.emplace_back()) || size[0] == '-')
      return makeError("its shape is damaged");
  return header;
}

static void swapBytes(Array &array) {
  size_t bytes = getElementBytes(array.elementType);
  if (isa<ComplexType>(array.elementType))
    bytes /= 2;
  char *data = array.data.get(), *end = data + array.getNumBytes();
  for (; data != end; data += bytes)
    std::reverse(data, data + bytes);
}

llvm::Expected<Array> hlo::parseNpy(StringRef contents, Type expected) {
  if (contents.starts_with("\x80"))
    return makeError("it is a Python pickle; save the array with numpy.save");
  if (contents.size() < 12 && kMagic.starts_with(contents.take_front(6)))
    return makeError("it is cut short: it has ", contents.size(), " bytes");
  if (!contents.consume_front(kMagic))
    return makeError("it is not a .npy file");
  unsigned version = contents.bytes_begin()[0];
  if (version < 1 || version > 3)
    return makeError("its format is version ", version, "; 1 to 3 are known");
  const char *length = contents.data() + 2;
  size_t headerBytes = version == 1 ? llvm::support::endian::read16le(length)
                                    : llvm::support::endian::read32le(length);
  contents = contents.drop_front(version == 1 ? 4 : 6);
  if (contents.size() < headerBytes)
    return makeError("it is cut short inside its header");
  llvm::Expected<Header> header = parseHeader(contents.take_front(headerBytes));
  if (!header)
    return header.takeError();
  contents = contents.drop_front(headerBytes);

  llvm::Expected<Type> type =
      getElementType(header->type.ltrim("<>|="), expected);
  if (!type)
    return type.takeError();
  std::optional<size_t> bytes = getArrayBytes(*type, header->shape);
  if (!bytes)
    return makeError("its number of elements overflows");
  if (contents.size() < *bytes)
    return makeError("it is cut short: it has ", contents.size(), " of ",
                     *bytes, " bytes of data");

  SmallVector<int64_t> strides = getRowMajorStrides(header->shape);
  if (header->isFortranOrder) {
    strides = getRowMajorStrides(llvm::to_vector(llvm::reverse(header->shape)));
    std::reverse(strides.begin(), strides.end());
  }
  llvm::Expected<Array> array =
      Array::gather(*type, header->shape, contents.data(), strides);
  if (!array)
    return array;
  if (header->type.starts_with(">"))
    swapBytes(*array);
  if (type->isInteger(1))
    for (char &byte : MutableArrayRef(array->data.get(), *bytes))
      byte = byte != 0;
  array->clearPadding();
  return array;
}

std::string hlo::createNpyHeader(const Array &array) {
  std::string code = getTypeCode(array.elementType);
  bool hasOrder = code[0] != 'V' && getElementBytes(array.elementType) > 1;
  std::string header = "{'descr': '" + ((hasOrder ? '<' : '|') + code) +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t size : array.shape)
    header += std::to_string(size) + ",";
  header += "), }";
  // The data starts at a multiple of 64, after 10 fixed bytes and a newline.
  header.resize(llvm::alignTo(header.size() + 11, 64) - 11, ' ');
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  os << kMagic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(os, header.size() + 1,
                                         llvm::endianness::little);
  os << header << '\n';
  return bytes;
}

void hlo::writeNpy(raw_ostream &os, const Array &array) {
  os << createNpyHeader(array)
     << StringRef(array.data.get(), array.getNumBytes());
}
