#ifndef HLO_TOOLS_HLO_COMPILE_LINK_H
#define HLO_TOOLS_HLO_COMPILE_LINK_H

#include "compiler/Files.h"
#include "compiler/ObjectCode.h"

namespace mlir::hlo {
struct LinkOptions {
  /// The library's file name, and the only symbols that it exports.
  std::string name;
  SmallVector<std::string> exports;
  SmallVector<std::string> sharedLibraries;
  /// Whether this machine's runtime and C library suit the objects.
  bool isNative;
};

/// Makes a shared library that needs libhlo_runtime.so.
class Linker {
public:
  /// Writes the inputs to temporary files; `code` is not needed afterwards.
  llvm::Error prepare(const ObjectCode &code, LinkOptions linkOptions);
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> link();

private:
  /// Returns the path of a new temporary file.
  llvm::Expected<std::string> addFile(function_ref<void(raw_ostream &)> write =
                                          [](raw_ostream &) {});
  /// Returns the path of the shared library.
  llvm::Expected<std::string> runLinker(SmallVector<std::string> arguments,
                                        StringRef versionScript);

  LinkOptions options;
  std::vector<TemporaryFile> files;
  SmallVector<std::string> inputs;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_COMPILE_LINK_H
