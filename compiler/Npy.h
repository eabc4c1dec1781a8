// NumPy's .npy and .npz formats.

#ifndef HLO_COMPILER_NPY_H
#define HLO_COMPILER_NPY_H

#include "compiler/Array.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::hlo {
/// Reads versions 1 to 3, in either byte order and either element order. A type
/// that NumPy lacks is stored as plain bytes, which `expectedElementType` gives
/// their meaning.
llvm::Expected<Array> parseNpy(StringRef contents, Type expectedElementType);

/// What precedes the elements in a .npy file.
std::string createNpyHeader(const Array &array);
void writeNpy(raw_ostream &os, const Array &array);

/// A member of an archive.
struct NamedArray {
  std::string name;
  Array array;
};

/// Builds an uncompressed .npz file, and returns the function that writes it.
llvm::Expected<std::function<void(raw_ostream &)>>
createNpz(ArrayRef<NamedArray> members);

/// The names of the arrays in a .npz file, in the order that they were saved.
llvm::Expected<SmallVector<std::string>> listNpz(StringRef path);

/// The bytes of one of them, which are a .npy file.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readNpzMember(StringRef path, StringRef name);
} // namespace mlir::hlo

#endif // HLO_COMPILER_NPY_H
