// A file that is compiled with one set of options.

#ifndef HLO_TOOLS_HLO_RUN_PROGRAM_H
#define HLO_TOOLS_HLO_RUN_PROGRAM_H

#include "compiler/profile/Profiler.h"
#include "tools/hlo-run/Runner.h"

#include <chrono>

namespace mlir::hlo {
using Clock = std::chrono::steady_clock;

inline double getMillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start)
      .count();
}

struct Program {
  /// Reads `path`, and fits it to the inputs and the ranks. If `cases` is
  /// empty, `run` chooses them.
  llvm::Error load(const RunOptions &run, StringRef path,
                   const CompileOptions &options, SmallVector<Case> &cases);
  /// Gives a function for each case, and releases `module`.
  llvm::Error compile();

  DefaultTimingManager timing;
  std::unique_ptr<Compiler> compiler;
  OwningOpRef<ModuleOp> module;
  SmallVector<std::string> entries;
  /// To profile the program, set this before `compile`.
  std::unique_ptr<Profiler> profiler;
  SmallVector<Function> functions;
  /// Of `load` and `compile`.
  double compileMilliseconds = 0;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_PROGRAM_H
