// The values of --input and --expect.

#ifndef HLO_TOOLS_HLO_RUN_INPUTS_H
#define HLO_TOOLS_HLO_RUN_INPUTS_H

#include "compiler/Safetensors.h"

namespace mlir::hlo {
bool isSafetensorsPath(StringRef path);
/// Whether `path` is a .npz or .safetensors file.
bool isArchivePath(StringRef path);
/// Splits "x.npz:name". Any other path gives itself and an empty name.
std::pair<StringRef, StringRef> splitArchivePath(StringRef path);

/// Maps the file on its first use, for the rest of the process.
llvm::Expected<const SafetensorsFile &> openSafetensors(StringRef path);

/// Reads a .npy file, an "archive:name" or a literal. `type` gives plain bytes
/// their meaning.
llvm::Expected<Array> readArray(StringRef source, Type type, bool isLiteral);

/// Appends an array for each source. `role` starts an error's text.
llvm::Error readArrays(StringRef role, ArrayRef<std::string> sources,
                       ArrayRef<Type> types, bool areLiterals,
                       SmallVectorImpl<Array> &arrays);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_INPUTS_H
