#include "compiler/CommandLine.h"

#include "compiler/Files.h"
#include "compiler/Version.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <unistd.h>

using namespace mlir;
namespace cl = llvm::cl;

cl::OptionCategory &hlo::getToolCategory() {
  static cl::OptionCategory category("Options");
  return category;
}

StringRef hlo::claimFlagName(StringRef name) {
  if (cl::Option *taken = cl::getRegisteredOptions().lookup(name))
    taken->removeArgument();
  return name;
}

llvm::Expected<hlo::CompileOptions> hlo::CompileFlags::get() const {
  auto level = llvm::CodeGenOpt::getLevel(codeGenLevel);
  if (!level)
    return makeError("--codegen-level must be 0 to 3");
  CompileOptions options;
  options.target = target;
  options.chip = chip;
  options.pipelineOptions = llvm::join(pipelineOptions, " ");
  options.pipeline.compileFrom = compileFrom;
  options.pipeline.fastPaths = fastPaths;
  options.dialectPlugins = dialectPlugins.get();
  options.passPlugins = passPlugins.get();
  options.sharedLibraries = sharedLibraries.get();
  options.codeGen = {llvmPasses, *level};
  options.verifyEachPass = verifyEach;
  return options;
}

bool hlo::RemarkFlags::isAnySet() const {
  return !(all.empty() && passed.empty() && missed.empty() &&
           analysis.empty() && failed.empty());
}

llvm::Error hlo::RemarkFlags::apply(Compiler &compiler) const {
  if (!isAnySet())
    return llvm::Error::success();
  for (const Text *filter : {&all, &passed, &missed, &analysis, &failed})
    if (std::string reason;
        !filter->empty() && !llvm::Regex(filter->getValue()).isValid(reason))
      return makeError("--", filter->ArgStr, " is '", filter->getValue(),
                       "', which is no regular expression: ", reason);
  remark::RemarkCategories categories{all, passed, missed, analysis, failed};
  return compiler.diagnose([&] {
    return remark::enableOptimizationRemarks(
        *compiler.getContext(), /*streamer=*/nullptr,
        std::make_unique<remark::RemarkEmittingPolicyAll>(), categories,
        /*printAsEmitRemarks=*/true);
  });
}

llvm::Error hlo::applyDebuggingFlags(Compiler &compiler,
                                     DefaultTimingManager &timing) {
  if (failed(applyPassManagerCLOptions(compiler.getPassManager())))
    return makeError("these --mlir-print flags need --mlir-disable-threading");
  applyDefaultTimingManagerCLOptions(timing);
  compiler.enableTiming(timing);
  return llvm::Error::success();
}

int hlo::reportStatus(llvm::Error error) {
  if (!error)
    return 0;
  printError(std::move(error));
  return 1;
}

static void stopWithError(void *, const char *reason, bool) {
  llvm::errs() << "error: " << reason << "\n";
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

/// Makes only async-signal-safe calls. LLVM's handler allocates to print a
/// stack trace, and so deadlocks if the signal came from within malloc.
static void reportCrash(int signalNumber) {
  constexpr StringLiteral kMessage =
      "error: the process crashed. Unless the program has its own loads, "
      "stores "
      "or C functions, this is a bug: hlo-reduce can shrink the program for a "
      "report to mlir-hlo-plugins. HLO_STACK_TRACE=1 prints a stack trace.\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  // Removes unfinished output files.
  llvm::sys::RunInterruptHandlers();
  raise(signalNumber);
}

/// Replaces the handlers of InitLLVM, whose alternate stack stays in use.
static void installCrashHandler() {
  struct sigaction action = {};
  action.sa_handler = reportCrash;
  action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESETHAND;
  for (int signalNumber :
       {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP})
    sigaction(signalNumber, &action, nullptr);
}

void hlo::parseCommandLine(int argc, char **argv, StringRef overview) {
  llvm::install_fatal_error_handler(stopWithError);
  if (!std::getenv("HLO_STACK_TRACE"))
    installCrashHandler();
  treatResourceLimitsAsErrors();
  llvm::setBugReportMsg("This is a bug. hlo-reduce can shrink the program for "
                        "a report to mlir-hlo-plugins.\n");
  registerEveryPass();
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  cl::SetVersionPrinter([](raw_ostream &os) { os << kVersionText; });
  cl::HideUnrelatedOptions(getToolCategory());
  std::string errorMessage;
  llvm::raw_string_ostream os(errorMessage);
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &os))
    stopWithError(
        nullptr,
        ("bad command line\n" + StringRef(errorMessage).rtrim()).str().c_str(),
        false);
}
