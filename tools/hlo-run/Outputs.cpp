#include "tools/hlo-run/Outputs.h"

#include "compiler/Files.h"
#include "tools/hlo-run/Inputs.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;

bool hlo::isSingleArchive(ArrayRef<std::string> outputs) {
  return outputs.size() == 1 && isArchivePath(outputs.front());
}

Error hlo::writeArrays(ArrayRef<std::pair<std::string, Array>> outputs) {
  OutputFiles files;
  llvm::MapVector<StringRef, SmallVector<NamedArray, 0>> archives;
  for (const auto &output : outputs) {
    auto [path, name] = splitArchivePath(output.first);
    if (isArchivePath(path)) {
      auto &members = archives[path];
      members.push_back(
          {name.empty() ? "arr_" + std::to_string(members.size()) : name.str(),
           output.second});
    } else if (Error error = files.add(path, [&](raw_ostream &os) {
                 writeNpy(os, output.second);
               })) {
      return error;
    }
  }
  for (const auto &[path, members] : archives) {
    auto archive = isSafetensorsPath(path) ? createSafetensors(members)
                                           : createNpz(members);
    if (!archive)
      return makeError("cannot write '", path,
                       "': ", toString(archive.takeError()));
    if (Error error = files.add(path, *archive))
      return error;
  }
  return files.commit();
}
