#include "tools/hlo-run/Inputs.h"

#include "compiler/Files.h"
#include "compiler/Npy.h"
#include "compiler/Values.h"
#include "tools/hlo-run/Ranks.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
using llvm::Expected;

static constexpr StringLiteral kSafetensorsExtension = ".safetensors";
static constexpr StringLiteral kArchiveExtensions[] = {".npz",
                                                       kSafetensorsExtension};

bool hlo::isSafetensorsPath(StringRef path) {
  return path.ends_with(kSafetensorsExtension);
}

bool hlo::isArchivePath(StringRef path) {
  return llvm::any_of(kArchiveExtensions, [&](StringRef extension) {
    return path.ends_with(extension);
  });
}

std::pair<StringRef, StringRef> hlo::splitArchivePath(StringRef path) {
  for (StringRef extension : kArchiveExtensions)
    if (StringRef name = path.split((extension + ":").str()).second;
        !name.empty())
      return {path.drop_back(name.size() + 1), name};
  return {path, ""};
}

Expected<const SafetensorsFile &> hlo::openSafetensors(StringRef path) {
  static llvm::StringMap<SafetensorsFile> openFiles;
  if (auto found = openFiles.find(path); found != openFiles.end())
    return found->second;
  // A terminator would need a copy of a file that ends at a page boundary.
  auto contents = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
  if (!contents)
    return makeError("cannot read '", path,
                     "': ", contents.getError().message());
  Expected<SafetensorsFile> file = SafetensorsFile::parse(std::move(*contents));
  if (!file)
    return makeError("cannot use '", path, "': ", toString(file.takeError()));
  return openFiles[path] = std::move(*file);
}

static Expected<Array> explainSource(Expected<Array> array, StringRef source) {
  if (array)
    return array;
  return makeError("cannot use '", source, "': ", toString(array.takeError()));
}

Expected<Array> hlo::readArray(StringRef source, Type type, bool isLiteral) {
  bool exists = !isLiteral && llvm::sys::fs::exists(source);
  auto [archive, member] = splitArchivePath(source);
  bool isMember = !exists && !member.empty();
  if (isLiteral || (!exists && !isMember && source.contains('=') &&
                    !source.ends_with(".npy")))
    return parseLiteral(source, type);
  if (isMember && isSafetensorsPath(archive)) {
    Expected<const SafetensorsFile &> file = openSafetensors(archive);
    if (!file)
      return file.takeError();
    return explainSource(
        file->getArray(member, type.getContext(),
                       /*isWritable=*/isa<BaseMemRefType>(type)),
        source);
  }
  auto file = isMember ? readNpzMember(archive, member) : readFile(source);
  if (!file)
    return file.takeError();
  return explainSource(
      parseNpy((*file)->getBuffer(), getElementTypeOrSelf(type)), source);
}

Error hlo::readArrays(StringRef role, ArrayRef<std::string> sources,
                      ArrayRef<Type> types, bool areLiterals,
                      SmallVectorImpl<Array> &arrays) {
  for (auto [index, source] : llvm::enumerate(sources))
    if (Error error = readArray(expandRank(source), types[index], areLiterals)
                          .moveInto(arrays.emplace_back()))
      return makeError(role, " ", index, ": ", toString(std::move(error)));
  return Error::success();
}
