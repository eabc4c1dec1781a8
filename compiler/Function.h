// An executable, with the MLIR types of its signature and a stream to run on.

#ifndef HLO_COMPILER_FUNCTION_H
#define HLO_COMPILER_FUNCTION_H

#include "compiler/Array.h"
#include "runtime/Executable.h"

namespace mlir::hlo {
/// Several threads may call it at once. It must not outlive the `Compiler` that
/// made it, but its executable may.
class Function {
public:
  using Buffers = std::vector<hlo_runtime::Buffer>;

  /// Checks that `op`, of the LLVM dialect, can be called with arrays.
  static llvm::Expected<Function> describe(Operation *op);
  void bind(std::shared_ptr<hlo_runtime::Executable> executable,
            std::shared_ptr<hlo_runtime::Stream> stream);

  StringRef getName() const { return runtimeSignature.name; }
  FunctionType getSignature() const { return signature; }
  const hlo_runtime::Signature &getRuntimeSignature() const {
    return runtimeSignature;
  }
  /// Tensors, memrefs and scalars. Tokens need no value and are left out, here
  /// and in the calls.
  ArrayRef<Type> getArgumentTypes() const { return argumentTypes; }
  ArrayRef<Type> getResultTypes() const { return resultTypes; }
  bool isDonated(size_t argumentIndex) const {
    return donatedArguments[argumentIndex];
  }

  const std::shared_ptr<hlo_runtime::Executable> &getExecutable() const {
    return executable;
  }
  const std::shared_ptr<hlo_runtime::Device> &getDevice() const {
    return stream->getDevice();
  }

  llvm::Error checkArgumentCount(size_t count) const;
  llvm::Error checkArgument(size_t index, Type elementType,
                            ArrayRef<int64_t> shape) const;

  /// Only arguments of memref type can be written to.
  llvm::Expected<SmallVector<Array>> call(ArrayRef<Array> arguments) const;
  /// As `Executable::run`: the results stay on the device.
  llvm::Expected<Buffers> callWithBuffers(Buffers arguments) const;

  /// Checks the arguments, and returns their `Array::getBufferView`s.
  llvm::Expected<Buffers> getBufferViews(ArrayRef<Array> arguments) const;
  llvm::Expected<SmallVector<Array>> moveResultsToHost(Buffers results) const;

private:
  FunctionType signature;
  hlo_runtime::Signature runtimeSignature;
  std::vector<Type> argumentTypes, resultTypes;
  std::vector<bool> donatedArguments;
  std::shared_ptr<hlo_runtime::Executable> executable;
  std::shared_ptr<hlo_runtime::Stream> stream;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_FUNCTION_H
