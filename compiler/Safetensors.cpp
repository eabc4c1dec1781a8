#include "compiler/Safetensors.h"

#include "mlir/AsmParser/AsmParser.h"
#include "passes/support/Json.h"
#include "passes/support/Spelling.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr size_t kLengthFieldBytes = 8;
static constexpr llvm::StringLiteral kMetadataKey = "__metadata__";

/// The format's name of each type, and MLIR's. The packed types, of 4 and 6
/// bits, are left out.
static constexpr std::pair<StringRef, StringRef> kDtypes[] = {
    {"BOOL", "i1"},
    {"I8", "i8"},
    {"I16", "i16"},
    {"I32", "i32"},
    {"I64", "i64"},
    {"U8", "ui8"},
    {"U16", "ui16"},
    {"U32", "ui32"},
    {"U64", "ui64"},
    {"F8_E4M3", "f8E4M3FN"},
    {"F8_E4M3FNUZ", "f8E4M3FNUZ"},
    {"F8_E5M2", "f8E5M2"},
    {"F8_E5M2FNUZ", "f8E5M2FNUZ"},
    {"F8_E8M0", "f8E8M0FNU"},
    {"F16", "f16"},
    {"BF16", "bf16"},
    {"F32", "f32"},
    {"F64", "f64"},
    {"C64", "complex<f32>"}};

/// Null if `dtype` is not in the table.
static Type parseDtype(StringRef dtype, MLIRContext *context) {
  for (auto [name, type] : kDtypes)
    if (name == dtype)
      return parseType(type, context);
  return nullptr;
}

/// Empty if `elementType` is not in the table.
static StringRef getDtype(Type elementType) {
  std::string text = elementType.isIndex() ? "i64" : describeType(elementType);
  for (auto [name, type] : kDtypes)
    if (type == text)
      return name;
  return "";
}

/// Splits a file into the header and the data.
static llvm::Expected<std::pair<StringRef, StringRef>>
splitSafetensors(StringRef bytes) {
  // The format's own limit.
  constexpr uint64_t kMaxHeaderBytes = 100'000'000;
  if (bytes.starts_with("version https://git-lfs"))
    return makeError(
        "it is a Git LFS pointer; fetch its data with git lfs pull");
  if (bytes.size() <= kLengthFieldBytes)
    return makeError("it is cut short: it has ", bytes.size(), " bytes");
  uint64_t headerBytes = llvm::support::endian::read64le(bytes.data());
  bytes = bytes.drop_front(kLengthFieldBytes);
  if (!bytes.ltrim().starts_with("{"))
    return makeError("it is not a .safetensors file");
  if (headerBytes > kMaxHeaderBytes)
    return makeError("it is corrupt: the length of its header is ", headerBytes,
                     " bytes; the most is ", kMaxHeaderBytes);
  if (headerBytes > bytes.size())
    return makeError("it is cut short inside its header");
  return std::pair(bytes.take_front(headerBytes),
                   bytes.drop_front(headerBytes));
}

llvm::Expected<SafetensorsFile>
SafetensorsFile::parse(std::shared_ptr<llvm::MemoryBuffer> contents) {
  auto parts = splitSafetensors(contents->getBuffer());
  if (!parts)
    return parts.takeError();
  auto [headerText, data] = *parts;
  llvm::Expected<llvm::json::Value> header = parseJson(headerText);
  if (!header)
    return makeError("its header is corrupt: ", toString(header.takeError()));

  SafetensorsFile file;
  file.contents = std::move(contents);
  std::vector<std::tuple<uint64_t, uint64_t, StringRef>> ranges;
  for (const auto &[key, value] : *header->getAsObject()) {
    StringRef name = key;
    if (name == kMetadataKey)
      continue;
    Tensor &tensor = file.tensors[name];
    std::vector<uint64_t> offsets;
    llvm::json::Path::Root root;
    llvm::json::ObjectMapper fields(value, root);
    if (!fields || !fields.map("dtype", tensor.dtype) ||
        !fields.map("shape", tensor.shape) ||
        !fields.map("data_offsets", offsets) || offsets.size() != 2 ||
        offsets[0] > offsets[1])
      return makeError("its header is corrupt: '", name,
                       "' needs a dtype, a shape and two ascending "
                       "data_offsets");
    tensor.data = data.slice(offsets[0], offsets[1]);
    ranges.emplace_back(offsets[0], offsets[1], name);
  }

  llvm::sort(ranges);
  uint64_t dataBytes = 0;
  for (auto [begin, end, name] : ranges) {
    if (begin != dataBytes)
      return makeError("its header is corrupt: '", name, "' starts at offset ",
                       begin, ", but the data before it ends at ", dataBytes);
    dataBytes = end;
    file.names.push_back(name.str());
  }
  if (dataBytes != data.size())
    return makeError("it is ",
                     dataBytes > data.size() ? "cut short" : "corrupt",
                     ": it has ", data.size(),
                     " bytes of data, but its header describes ", dataBytes);
  return file;
}

bool SafetensorsFile::fits(StringRef name, Type type) const {
  const Tensor &tensor = tensors.at(name);
  Array array{parseDtype(tensor.dtype, type.getContext()),
              llvm::to_vector(tensor.shape), nullptr};
  return array.elementType && array.fits(type);
}

llvm::Expected<Array> SafetensorsFile::getArray(StringRef name,
                                                MLIRContext *context,
                                                bool isWritable) const {
  auto found = tensors.find(name);
  if (found == tensors.end())
    return makeError(describeUnknownName("tensor", name,
                                         llvm::to_vector_of<StringRef>(names)));
  const Tensor &tensor = found->second;
  Type type = parseDtype(tensor.dtype, context);
  if (!type)
    return makeError("its dtype '", tensor.dtype, "' is not one of ",
                     llvm::join(llvm::make_first_range(kDtypes), ", "));
  if (getArrayBytes(type, tensor.shape) != tensor.data.size())
    return makeError(
        "it is corrupt: its ", tensor.data.size(),
        " bytes do not fit the dtype ", tensor.dtype, " and the shape ",
        llvm::formatv("[{0}]", llvm::iterator_range(tensor.shape)));

  if (!isWritable && !type.isInteger(1) &&
      llvm::isAddrAligned(llvm::Align(getElementBytes(type)),
                          tensor.data.data()))
    return Array{type,
                 llvm::to_vector(tensor.shape),
                 {contents, const_cast<char *>(tensor.data.data())}};
  llvm::Expected<Array> copy = Array::allocate(type, tensor.shape);
  if (copy && type.isInteger(1))
    llvm::transform(tensor.data, copy->data.get(),
                    [](char byte) { return byte != 0; });
  else if (copy)
    llvm::copy(tensor.data, copy->data.get());
  return copy;
}

llvm::Expected<std::function<void(raw_ostream &)>>
hlo::createSafetensors(ArrayRef<NamedArray> members) {
  // With the widest elements first, each tensor is aligned without padding,
  // which the format forbids.
  auto sorted = llvm::to_vector(llvm::make_pointer_range(members));
  llvm::stable_sort(sorted, [](const NamedArray *lhs, const NamedArray *rhs) {
    return getElementBytes(lhs->array.elementType) >
           getElementBytes(rhs->array.elementType);
  });
  llvm::json::Object entries;
  uint64_t offset = 0;
  for (const NamedArray *member : sorted) {
    const auto &[name, array] = *member;
    StringRef dtype = getDtype(array.elementType);
    if (dtype.empty())
      return makeError("'", name, "' has the element type ", array.elementType,
                       ", which only a .npy or .npz file can hold");
    if (name == kMetadataKey || !llvm::json::isUTF8(name))
      return makeError("the format does not allow the name '", name, "'");
    uint64_t end = offset + array.getNumBytes();
    llvm::json::Object entry{{"dtype", dtype},
                             {"shape", llvm::json::Array(array.shape)},
                             {"data_offsets", {offset, end}}};
    if (!entries.try_emplace(name, std::move(entry)).second)
      return makeError("two arrays have the name '", name, "'");
    offset = end;
  }
  std::string header =
      llvm::formatv("{0}", llvm::json::Value(std::move(entries)));
  header.resize(llvm::alignTo(header.size(), kLengthFieldBytes), ' ');

  return [header, sorted](raw_ostream &os) {
    llvm::support::endian::write<uint64_t>(os, header.size(),
                                           llvm::endianness::little);
    os << header;
    for (const NamedArray *member : sorted)
      os.write(member->array.data.get(), member->array.getNumBytes());
  };
}
