// A function with its arguments.

#ifndef HLO_TOOLS_HLO_RUN_INVOCATION_H
#define HLO_TOOLS_HLO_RUN_INVOCATION_H

#include "tools/hlo-run/HostQueue.h"
#include "tools/hlo-run/Runner.h"

namespace mlir::hlo {
class Invocation {
public:
  Invocation(const Function &function, const Case &job,
             const RunOptions &options)
      : function(function), job(job), options(options),
        hostQueue(options.infeeds, options.printLimit) {}

  /// Reads or generates `arguments`, and reads `expected`.
  llvm::Error prepare();
  /// Sets `results` and `peakBytes`.
  llvm::Error call();
  /// Times calls that follow the one of `call`, whose results are dropped first
  /// so that their memory is used again, as in any loop. Arguments and results
  /// stay on the device.
  llvm::Error time(unsigned calls);

  const Function &function;
  const Case &job;
  const RunOptions &options;
  HostQueue hostQueue;
  SmallVector<Array> arguments, expected, results;
  SmallVector<double> milliseconds;
  /// The device memory that `call` took, besides the arguments'.
  uint64_t peakBytes = 0;

private:
  /// `deviceArguments`, with a new copy of each that the call consumes.
  llvm::Expected<Function::Buffers> getCallArguments();

  /// A function that returns nothing writes its results to its last memrefs:
  /// those that an output is named for, or else no input.
  size_t countOutputArguments() const;

  /// Set by the first call.
  std::optional<Function::Buffers> deviceArguments;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_INVOCATION_H
