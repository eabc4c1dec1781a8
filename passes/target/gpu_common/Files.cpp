#include "passes/target/gpu_common/Files.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::device;

std::string device::getFileStem(StringRef symbol) {
  std::string stem = symbol.take_front(200).str();
  for (char &c : stem)
    if (!llvm::isAlnum(c) && c != '-')
      c = '_';
  return stem;
}

std::string device::joinPath(StringRef dir, const Twine &name) {
  SmallString<128> path(dir);
  llvm::sys::path::append(path, name);
  return std::string(path);
}

LogicalResult device::writeFile(StringRef dir, const Twine &name, Location loc,
                                function_ref<void(raw_ostream &)> write) {
  std::string path = joinPath(dir, name);
  llvm::Error error =
      llvm::errorCodeToError(llvm::sys::fs::create_directories(dir));
  if (!error)
    error = llvm::writeToOutput(path, [&](raw_ostream &os) {
      write(os);
      return llvm::Error::success();
    });
  if (error)
    return emitError(loc) << "cannot write '" << path
                          << "': " << toString(std::move(error));
  return success();
}

LogicalResult device::checkReplaceDir(StringRef dir,
                                      ArrayRef<std::string> stems,
                                      StringRef assembly, Location loc) {
  if (dir.empty() || stems.empty())
    return success();
  for (StringRef stem : stems)
    for (StringRef extension : {assembly, StringRef(".ll")})
      if (llvm::sys::fs::exists(joinPath(dir, stem + extension)))
        return success();
  return emitError(loc) << "replace-dir=" << dir << " holds no file such as "
                        << stems[0] << assembly << " or " << stems[0]
                        << ".ll; dump-dir= writes them";
}

std::string Files::findReplacement(StringRef extension) const {
  std::string path = joinPath(options.replaceDir, stem + extension);
  return !options.replaceDir.empty() && llvm::sys::fs::exists(path) ? path : "";
}

FailureOr<std::string> Files::read(StringRef path) const {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return emitError(loc) << "cannot read '" << path
                          << "': " << buffer.getError().message();
  return (*buffer)->getBuffer().str();
}
