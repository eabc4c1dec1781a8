// hlo-run's side of a program's transfers to and from the host.

#ifndef HLO_TOOLS_HLO_RUN_HOSTQUEUE_H
#define HLO_TOOLS_HLO_RUN_HOSTQUEUE_H

#include "compiler/Function.h"
#include "runtime/HostTransfers.h"

namespace mlir::hlo {
/// Gives the values of --infeed to each call in order, and prints what the
/// first call sends.
class HostQueue {
public:
  HostQueue(ArrayRef<std::string> sources, unsigned printLimit)
      : sources(sources), printLimit(printLimit) {}

  llvm::Expected<Function::Buffers> callFunction(const Function &function,
                                                 Function::Buffers arguments);

  bool printsSends = true;

private:
  llvm::Error receiveFromHost(Type type, const hlo_host_transfer &transfer);
  llvm::Error handleTransfer(const hlo_host_transfer &transfer);

  ArrayRef<std::string> sources;
  unsigned printLimit;
  MLIRContext *context = nullptr;
  /// The sources that have been read.
  SmallVector<Array> arrays;
  size_t nextIndex = 0;
  std::string errorText;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_HOSTQUEUE_H
