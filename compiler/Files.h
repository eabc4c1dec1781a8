#ifndef HLO_COMPILER_FILES_H
#define HLO_COMPILER_FILES_H

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <thread>
#include <vector>

namespace mlir::hlo {
/// Reads a file, or standard input for "-".
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path);

/// While it lives, keeps a large mapped file's pages from piling up in this
/// process. What is read again comes back from the system's cache.
class PageDropper {
public:
  explicit PageDropper(const llvm::MemoryBuffer &file);

private:
  std::jthread thread;
};

/// Past `ulimit -f` a write fails, here and in child processes; `ulimit -t`
/// ends the process. LLVM's signal handlers would report either as a crash.
void treatResourceLimitsAsErrors();

/// A new file that is removed when this is destroyed, or a signal ends the
/// process. Unlike LLVM's `TempFile`, it takes no '%' of a directory for a
/// wildcard.
class TemporaryFile {
public:
  /// Each '%' of `model` becomes a random digit.
  static llvm::ErrorOr<TemporaryFile>
  create(llvm::StringRef directory, llvm::StringRef model, unsigned mode);
  /// A private file in the system's temporary directory.
  static llvm::Expected<TemporaryFile> create(llvm::StringRef model);

  TemporaryFile(TemporaryFile &&other);
  ~TemporaryFile();

  /// Opens the file, in this process and in its children.
  const std::string &getPath() const { return path; }

  /// Appends. An error names the file as `name`.
  llvm::Error write(llvm::StringRef name,
                    llvm::function_ref<void(llvm::raw_ostream &)> contents);

  /// Removes the directory entry now, so that not even SIGKILL leaves the file
  /// behind. Its path becomes that of the descriptor.
  void unlink();

  /// Keeps the file, as `target`.
  std::error_code rename(llvm::StringRef target);

private:
  TemporaryFile(llvm::StringRef path, int descriptor)
      : path(path), descriptor(descriptor) {}

  std::string path;
  int descriptor;
  bool isLinked = true;
};

/// Fails if an output is one of the inputs, under any name. "-" is standard
/// input or output, and a path that is no regular file is ignored.
llvm::Error checkOutputsAreNotInputs(llvm::ArrayRef<std::string> outputs,
                                     llvm::ArrayRef<std::string> inputs);

/// Files that replace older ones only once all of them are written.
class OutputFiles {
public:
  llvm::Error add(llvm::StringRef path,
                  llvm::function_ref<void(llvm::raw_ostream &)> write);
  llvm::Error commit();

private:
  std::vector<std::pair<std::string, TemporaryFile>> pending;
  llvm::StringSet<> targets;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_FILES_H
