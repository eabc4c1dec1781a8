#ifndef HLO_PASSES_SUPPORT_JSON_H
#define HLO_PASSES_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace mlir::hlo {
/// Parses a user's JSON. It refuses nesting that would overflow the stack of
/// LLVM's recursive parser.
inline llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef text) {
  constexpr int kMaxDepth = 100;
  int depth = 0;
  bool isInString = false;
  for (size_t index = 0; index < text.size(); ++index) {
    char character = text[index];
    if (character == '"')
      isInString = !isInString;
    else if (isInString)
      index += character == '\\';
    else if (character == ']' || character == '}')
      --depth;
    else if ((character == '[' || character == '{') && ++depth > kMaxDepth)
      return llvm::createStringError("it nests brackets more than " +
                                     llvm::Twine(kMaxDepth) + " deep");
  }
  return llvm::json::parse(text);
}
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_JSON_H
