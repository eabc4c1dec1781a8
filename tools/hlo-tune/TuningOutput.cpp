#include "tools/hlo-tune/TuningOutput.h"

#include "compiler/Files.h"

using namespace mlir;

llvm::Expected<hlo::TuningFile> hlo::readOldEntries(StringRef path,
                                                    MLIRContext *context) {
  uint64_t size = 0;
  if (llvm::sys::fs::file_size(path, size) || size == 0)
    return TuningFile();
  return TuningFile::read(path, context);
}

llvm::Error hlo::updateTuningFile(StringRef path, MLIRContext *context,
                                  ArrayRef<TuningEntry> entries) {
  // Another hlo-tune may have added entries since the last time.
  llvm::Expected<TuningFile> file = readOldEntries(path, context);
  if (!file)
    return file.takeError();
  for (const TuningEntry &entry : entries)
    file->insert(entry);
  OutputFiles files;
  if (llvm::Error error =
          files.add(path, [&](raw_ostream &os) { file->print(os); }))
    return error;
  return files.commit();
}
