// What hlo-run does, given its parsed command line.

#ifndef HLO_TOOLS_HLO_RUN_RUNNER_H
#define HLO_TOOLS_HLO_RUN_RUNNER_H

#include "compiler/Compiler.h"
#include "compiler/Values.h"
#include "tools/hlo-run/Ranks.h"

namespace mlir::hlo {
struct RemarkFlags;

/// A function to call, and what to do with its results.
struct Case {
  std::string function;
  /// Files or literals.
  SmallVector<std::string> inputs, expected, outputs;
  /// If empty, a comparison with the baseline only reports.
  std::optional<Tolerance> tolerance;
  Shards argumentShards, resultShards;
};

struct RunOptions {
  std::string path;
  CompileOptions compile;
  /// For `compile`; the baseline has no remarks.
  const RemarkFlags *remarks = nullptr;
  Case only;
  /// Files or literals, for the values that a call receives from the host.
  SmallVector<std::string> infeeds;
  /// Takes the cases from the attributes of the public functions instead.
  bool test = false;
  bool specialize = false;
  /// The program and options that the results are compared with, if any.
  std::optional<std::string> baselinePath;
  CompileOptions baseline;
  /// Asks for a profile. If it is not empty, the trace is written there.
  std::optional<std::string> profilePath;
  unsigned benchmarkCalls = 0;
  unsigned printLimit = 64;
  uint64_t seed = 0;
};

llvm::Error run(const RunOptions &options);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_RUNNER_H
