#include "passes/schedule/TuningFile.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr llvm::StringLiteral kTuningHeader = "hlo-tuning 1";

static std::string joinKeys(StringRef kernelKey, StringRef targetKey) {
  return (kernelKey + " " + targetKey).str();
}

static llvm::Expected<TuningEntry> parseEntry(StringRef line,
                                              MLIRContext *context) {
  // MLIR's parser recurses for each bracket.
  constexpr size_t kMaxBracketCount = 2000;
  if (size_t(llvm::count_if(line, [](char c) {
        return StringRef("{[<(").contains(c);
      })) > kMaxBracketCount)
    return llvm::createStringError("it has more than " +
                                   Twine(kMaxBracketCount) + " brackets");
  // With a handler of its own, `parseAttribute` prints its errors.
  size_t readCount = 0;
  auto fields = dyn_cast_if_present<DictionaryAttr>(
      parseAttribute(line, context, /*type=*/{}, &readCount));
  StringRef rest = line.drop_front(readCount).trim();
  if (!fields || !(rest.empty() || rest.starts_with("//")))
    return llvm::createStringError("expected one dictionary on the line");
  auto name = fields.getAs<StringAttr>("name");
  auto kernel = fields.getAs<StringAttr>("kernel");
  auto target = fields.getAs<StringAttr>("target");
  auto schedule = fields.getAs<DictionaryAttr>("schedule");
  if (!name || !kernel || !target || !schedule || fields.size() != 4)
    return llvm::createStringError("expected just the strings name, kernel and "
                                   "target, and the dictionary schedule");
  return TuningEntry{name.str(), kernel.str(), target.str(), schedule};
}

llvm::Expected<TuningFile> TuningFile::read(StringRef path,
                                            MLIRContext *context) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return llvm::createStringError("cannot read the tuning file '" + path +
                                   "': " + buffer.getError().message());
  StringRef text = (*buffer)->getBuffer();
  std::string converted;
  ArrayRef<char> bytes(text.data(), text.size());
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  text.consume_front("\xEF\xBB\xBF");

  TuningFile file;
  bool hasHeader = false;
  unsigned number = 0;
  auto makeError = [&](const Twine &reason) {
    return llvm::createStringError(path + ":" + Twine(number) +
                                   ": corrupt tuning file: " + reason +
                                   "; correct it, or delete it and run "
                                   "hlo-tune again");
  };
  for (StringRef line : llvm::split(text, text.contains('\n') ? "\n" : "\r")) {
    ++number;
    line = line.trim();
    if (line.empty() || line.starts_with("//"))
      continue;
    if (!hasHeader) {
      hasHeader = line == kTuningHeader;
      if (!hasHeader)
        break;
      continue;
    }
    llvm::Expected<TuningEntry> entry = parseEntry(line, context);
    if (!entry)
      return makeError(toString(entry.takeError()));
    entry->line = number;
    file.insert(std::move(*entry));
  }
  if (!hasHeader)
    return makeError("expected '" + kTuningHeader + "' first");
  return file;
}

void TuningFile::print(raw_ostream &os) const {
  os << kTuningHeader << "\n";
  for (const TuningEntry &entry : entries) {
    Builder b(entry.schedule.getContext());
    os << "{name = " << b.getStringAttr(entry.name)
       << ", kernel = " << b.getStringAttr(entry.kernelKey)
       << ", target = " << b.getStringAttr(entry.targetKey)
       << ", schedule = " << entry.schedule << "}\n";
  }
}

const TuningEntry *TuningFile::find(StringRef kernelKey,
                                    StringRef targetKey) const {
  auto found = indexByKeys.find(joinKeys(kernelKey, targetKey));
  return found == indexByKeys.end() ? nullptr : &entries[found->second];
}

const TuningEntry *TuningFile::findByName(StringRef name) const {
  auto found = indexByName.find(name);
  return found == indexByName.end() ? nullptr : &entries[found->second];
}

void TuningFile::insert(TuningEntry entry) {
  auto [found, isNew] = indexByKeys.try_emplace(
      joinKeys(entry.kernelKey, entry.targetKey), entries.size());
  if (isNew)
    entries.emplace_back();
  indexByName[entry.name] = found->second;
  entries[found->second] = std::move(entry);
}
