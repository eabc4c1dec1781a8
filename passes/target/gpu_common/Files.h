// The files of the options dump-dir and replace-dir, whatever the vendor.

#ifndef HLO_PASSES_TARGET_GPU_COMMON_FILES_H
#define HLO_PASSES_TARGET_GPU_COMMON_FILES_H

#include "mlir/IR/Location.h"
#include "passes/target/gpu_common/Options.h"

namespace mlir::hlo::device {

/// A symbol's name with what is unsafe in a file name replaced.
std::string getFileStem(StringRef symbol);

std::string joinPath(StringRef dir, const Twine &name);

/// Creates `dir` if it is missing. Reports a failure at `loc`.
LogicalResult writeFile(StringRef dir, const Twine &name, Location loc,
                        function_ref<void(raw_ostream &)> write);

/// Reports a `dir` that is set, but has neither `assembly` nor `.ll` for any of
/// `stems`: the user's edit would be ignored.
LogicalResult checkReplaceDir(StringRef dir, ArrayRef<std::string> stems,
                              StringRef assembly, Location loc);

/// The files of one module, which are named `stem` and an extension.
struct Files {
  LogicalResult dump(StringRef extension, const auto &content) const {
    if (options.dumpDir.empty())
      return success();
    return writeFile(options.dumpDir, stem + extension, loc,
                     [&](raw_ostream &os) { os << content; });
  }

  /// The path of the edited file, or nothing.
  std::string findReplacement(StringRef extension) const;
  FailureOr<std::string> read(StringRef path) const;

  const Options &options;
  std::string stem;
  Location loc;
};

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_FILES_H
