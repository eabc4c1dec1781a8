#ifndef HLO_TOOLS_HLO_TUNE_PROGRESSBAR_H
#define HLO_TOOLS_HLO_TUNE_PROGRESSBAR_H

#include "llvm/ADT/StringRef.h"

namespace mlir::hlo {
/// One line of standard error, if that is a terminal.
class ProgressBar {
public:
  ~ProgressBar() { clear(); }

  /// `fraction` is from 0 to 1.
  void draw(double fraction, llvm::StringRef status);
  /// Makes way for other output, until the next `draw`.
  void clear();

private:
  bool isVisible = false;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_TUNE_PROGRESSBAR_H
