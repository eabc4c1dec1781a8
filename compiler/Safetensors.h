// The .safetensors format: the length of a JSON header, the header, and the
// elements of each tensor.

#ifndef HLO_COMPILER_SAFETENSORS_H
#define HLO_COMPILER_SAFETENSORS_H

#include "compiler/Npy.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::hlo {
class SafetensorsFile {
public:
  /// Checks the header, and that it describes all of `contents`.
  static llvm::Expected<SafetensorsFile>
  parse(std::shared_ptr<llvm::MemoryBuffer> contents);

  /// In the order of their data.
  ArrayRef<std::string> getNames() const { return names; }

  /// Whether the tensor `name` can stand for a value of `type`.
  bool fits(StringRef name, Type type) const;

  /// The array points into the file, and keeps it mapped. It is a copy if it
  /// `isWritable`, holds booleans, or is not aligned to its elements.
  llvm::Expected<Array> getArray(StringRef name, MLIRContext *context,
                                 bool isWritable) const;

private:
  struct Tensor {
    std::string dtype;
    std::vector<int64_t> shape;
    StringRef data;
  };

  std::shared_ptr<llvm::MemoryBuffer> contents;
  SmallVector<std::string> names;
  llvm::StringMap<Tensor> tensors;
};

/// Returns the function that writes the file. `members` must outlive it.
llvm::Expected<std::function<void(raw_ostream &)>>
createSafetensors(ArrayRef<NamedArray> members);
} // namespace mlir::hlo

#endif // HLO_COMPILER_SAFETENSORS_H
