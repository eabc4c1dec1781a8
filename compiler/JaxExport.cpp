#include "compiler/JaxExport.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// The indices of fields in the table `Exported` of JAX's serialization.fbs.
enum class ExportedField {
  InAvals = 3,
  MlirModuleSerialized = 13,
  ModuleKeptVarIdx = 15,
  InAvalsIdxs = 22,
};

/// The root table of a FlatBuffer. A read past the end gives 0.
class FlatBufferTable {
public:
  explicit FlatBufferTable(StringRef bytes)
      : bytes(bytes), table(readUnsigned(0, 4)),
        vtable(table - int32_t(readUnsigned(table, 4))) {}

  /// The elements of a vector: none if the field is absent, and no value if
  /// they are not all within the file.
  std::optional<StringRef> getVector(ExportedField field,
                                     uint64_t elementBytes) const {
    // A vtable has its own size and the table's, then each field's offset.
    uint64_t entry = 4 + 2 * uint64_t(field);
    uint64_t offset =
        entry < readUnsigned(vtable, 2) ? readUnsigned(vtable + entry, 2) : 0;
    if (!offset)
      return StringRef();
    uint64_t start = table + offset + readUnsigned(table + offset, 4) + 4;
    uint64_t size = readUnsigned(start - 4, 4) * elementBytes;
    if (start + size > bytes.size())
      return std::nullopt;
    return bytes.substr(start, size);
  }

private:
  uint64_t readUnsigned(uint64_t offset, uint32_t byteCount) const {
    return llvm::DataExtractor(bytes, /*IsLittleEndian=*/true, 8)
        .getUnsigned(&offset, byteCount);
  }

  StringRef bytes;
  uint64_t table, vtable;
};
} // namespace

/// The root table follows its vtable at the start of the file, so its offset is
/// small and aligned.
bool JaxExport::hasPlausibleStart(StringRef contents) {
  return contents.size() >= 8 && contents[0] && contents[0] % 4 == 0 &&
         contents.substr(1, 3) == StringRef("\0\0\0", 3);
}

std::optional<JaxExport> JaxExport::parse(StringRef contents) {
  if (!hasPlausibleStart(contents))
    return std::nullopt;
  FlatBufferTable table(contents);
  auto bytecode = table.getVector(ExportedField::MlirModuleSerialized, 1);
  auto kept = table.getVector(ExportedField::ModuleKeptVarIdx, 2);
  // Since version 10 of the schema, an argument's type is an index.
  auto types = table.getVector(ExportedField::InAvals, 4);
  auto typeIndices = table.getVector(ExportedField::InAvalsIdxs, 4);
  if (!bytecode || !kept || !types || !typeIndices ||
      !bytecode->starts_with("ML\xefR"))
    return std::nullopt;
  JaxExport result;
  result.bytecode = *bytecode;
  result.argumentCount = std::max(types->size(), typeIndices->size()) / 4;
  for (size_t offset = 0; offset < kept->size(); offset += 2) {
    size_t index = llvm::support::endian::read16le(kept->data() + offset);
    if (index >= result.argumentCount)
      return std::nullopt;
    result.keptArguments.push_back(index);
  }
  return result;
}
