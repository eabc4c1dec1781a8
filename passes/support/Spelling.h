#ifndef HLO_PASSES_SUPPORT_SPELLING_H
#define HLO_PASSES_SUPPORT_SPELLING_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::hlo {
/// "unknown stage 'linlag'; did you mean 'linalg'?", with all the choices if
/// they are few.
inline std::string describeUnknownName(llvm::StringRef kind,
                                       llvm::StringRef name,
                                       llvm::ArrayRef<llvm::StringRef> known) {
  std::string text = ("unknown " + kind + " '" + name + "'").str();
  if (known.empty())
    return text + "; there are none";
  llvm::StringRef nearest = *llvm::min_element(known, [&](auto a, auto b) {
    return name.edit_distance(a) < name.edit_distance(b);
  });
  text += ("; did you mean '" + nearest + "'?").str();
  if (known.size() > 1 && known.size() <= 8)
    text += " The choices are " + llvm::join(known, ", ");
  return text;
}

/// The host reads an unknown `--hlo-...` as `-h`, prints its help and exits
/// with 0. Without `-h` it is an error that suggests the nearest flag.
inline void removeShortHelpFlag() {
  llvm::cl::getRegisteredOptions().erase("h");
}
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_SPELLING_H
