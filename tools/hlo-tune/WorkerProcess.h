// The tuner's side of its worker. A candidate that crashes or hangs takes only
// the worker with it.

#ifndef HLO_TOOLS_HLO_TUNE_WORKERPROCESS_H
#define HLO_TOOLS_HLO_TUNE_WORKERPROCESS_H

#include "mlir/Support/LLVM.h"
#include "tools/hlo-tune/Timings.h"
#include "llvm/Support/Program.h"

namespace mlir::hlo {
/// The flag that makes hlo-tune a worker. Its value is a socket's descriptor.
constexpr llvm::StringLiteral kWorkerFlagName = "worker-socket";

class WorkerProcess {
public:
  /// `commandLine` is the tuner's own.
  explicit WorkerProcess(ArrayRef<char *> commandLine)
      : commandLine(commandLine) {}
  WorkerProcess(const WorkerProcess &) = delete;
  ~WorkerProcess() { stop(); }

  bool isRunning() const { return socket >= 0; }

  /// Starts the worker if it is not running. `shouldWait` is called several
  /// times a second; once it returns false, the worker is killed and there is
  /// no response.
  std::optional<TimingResponse> measure(const TimingRequest &request,
                                        function_ref<bool()> shouldWait);

private:
  llvm::Error start();
  /// Returns how the worker has ended.
  std::string stop();

  ArrayRef<char *> commandLine;
  llvm::sys::ProcessInfo process;
  int socket = -1;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_TUNE_WORKERPROCESS_H
