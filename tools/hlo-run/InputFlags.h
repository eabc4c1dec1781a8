// The flags that say which function is called, and on what.

#ifndef HLO_TOOLS_HLO_RUN_INPUTFLAGS_H
#define HLO_TOOLS_HLO_RUN_INPUTFLAGS_H

#include "compiler/CommandLine.h"
#include "tools/hlo-run/Runner.h"

namespace mlir::hlo {
struct InputFlags {
  llvm::cl::opt<std::string> path{llvm::cl::Positional, llvm::cl::Required,
                                  llvm::cl::desc("FILE")};
  Flag<std::string> function{"function",
                             "Default: main, or the only public function"};
  Flags inputs{"input", "A .npy, .npz or .safetensors file, or a literal such "
                        "as 2x2xf32=1,2,3,4"};
  Flag<uint64_t> seed{"seed", "For the random values used without --input"};
  Flag<bool> specialize{"specialize", "Compile for the shapes of these inputs"};
  Flag<unsigned> threads{"threads", "Default: one for each core"};
  Flag<int> device{"device", "The index of the GPU; default: 0"};
  CompileFlags compile;

  /// Also sets the runtime's thread count.
  llvm::Expected<RunOptions> get() const;
};

/// The file that holds `source`, a value of --input, --output or --expect.
std::string getArrayFile(StringRef source);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_INPUTFLAGS_H
