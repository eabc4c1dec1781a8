// What the command lines of the tools share.

#ifndef HLO_COMPILER_COMMANDLINE_H
#define HLO_COMPILER_COMMANDLINE_H

#include "compiler/Compiler.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::hlo {
/// The flags that `--help` shows.
llvm::cl::OptionCategory &getToolCategory();

/// Removes any flag of this name that libLLVM has registered for itself.
llvm::StringRef claimFlagName(llvm::StringRef name);

template <typename Base>
struct ToolFlag : Base {
  template <typename... Modifiers>
  ToolFlag(llvm::StringRef name, llvm::StringRef help, Modifiers... modifiers)
      : Base(claimFlagName(name), llvm::cl::desc(help),
             llvm::cl::cat(getToolCategory()), modifiers...) {}
};

template <typename T>
using Flag = ToolFlag<llvm::cl::opt<T>>;

/// A flag that may be repeated.
struct Flags : ToolFlag<llvm::cl::list<std::string>> {
  using ToolFlag::ToolFlag;
  llvm::SmallVector<std::string> get() const { return {begin(), end()}; }
};

/// As in mlir-opt: each is a regular expression over remarks' categories.
struct RemarkFlags {
  using Text = Flag<std::string>;

  Text all{"remarks-filter",
           "Show the remarks of these categories, as in 'hlo-.*'"};
  Text passed{"remarks-filter-passed", "The same, for passed remarks only"};
  Text missed{"remarks-filter-missed", "The same, for missed remarks only"};
  Text analysis{"remarks-filter-analyse",
                "The same, for analysis remarks only"};
  Text failed{"remarks-filter-failed", "The same, for failed remarks only"};

  bool isAnySet() const;
  /// Makes the compiler print the remarks, as it does warnings.
  llvm::Error apply(Compiler &compiler) const;
};

/// The flags that choose how a program is compiled.
struct CompileFlags {
  using Text = Flag<std::string>;

  Text target{"target", "cpu, rocdl-emu, nvvm-emu, hip, cuda or vulkan",
              llvm::cl::init("cpu")};
  Text chip{"chip", "The GPU, such as gfx942"};
  Text compileFrom{"compile-from", "The stage that FILE has been through"};
  Flags pipelineOptions{"options", "For the pipeline, as in 'a=1 b=2'"};
  Flag<bool> fastPaths{"fast-paths", "With false, only general lowerings",
                       llvm::cl::init(true)};
  Flags dialectPlugins{"load-dialect-plugin", "As for mlir-opt"};
  Flags passPlugins{"load-pass-plugin", "As for mlir-opt"};
  Flags sharedLibraries{"shared-libs", "Libraries that the program calls",
                        llvm::cl::CommaSeparated};
  Flag<bool> verifyEach{"verify-passes", "Verify the IR after every pass"};
  Text llvmPasses{"llvm-passes", "For the host code, as in 'default<O3>'",
                  llvm::cl::init(kDefaultLLVMPasses.str())};
  Flag<unsigned> codeGenLevel{"codegen-level", "LLVM's back end: 0 to 3",
                              llvm::cl::init(2)};

  RemarkFlags remarks;

  llvm::Expected<CompileOptions> get() const;
  /// The plugins and libraries.
  llvm::SmallVector<std::string> getInputFiles() const {
    return llvm::to_vector(llvm::concat<std::string>(
        dialectPlugins.get(), passPlugins.get(), sharedLibraries.get()));
  }
};

/// Applies `--mlir-timing`, `--mlir-print-ir-after-all` and their kin. `timing`
/// prints when it is destroyed, which must be after the compiler.
llvm::Error applyDebuggingFlags(Compiler &compiler,
                                DefaultTimingManager &timing);

/// Prints the error, if there is one, and returns the exit status.
int reportStatus(llvm::Error error);

/// Adds MLIR's debugging flags and parses. From here on, a bad command line or
/// a fatal error of LLVM ends the process with "error:" and status 1.
void parseCommandLine(int argc, char **argv, llvm::StringRef overview);
} // namespace mlir::hlo

#endif // HLO_COMPILER_COMMANDLINE_H
