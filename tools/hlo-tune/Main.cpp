// hlo-tune: finds the fastest schedules of a program's kernels by measurement.

#include "compiler/Files.h"
#include "passes/schedule/ChooseSchedulesAction.h"
#include "tools/hlo-run/InputFlags.h"
#include "tools/hlo-tune/Tuner.h"
#include "tools/hlo-tune/TuningOutput.h"
#include "tools/hlo-tune/Worker.h"
#include "tools/hlo-tune/WorkerProcess.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
namespace cl = llvm::cl;

namespace {
InputFlags inputFlags;
Flag<std::string> outputPath("o", "The tuning file to write, or to add to",
                             cl::Required);
Flag<double> timeoutSeconds("timeout", "Seconds to search for; default: 60",
                            cl::init(60));
Flag<int> workerSocket(kWorkerFlagName, "", cl::ReallyHidden);

cl::extrahelp example(R"(
EXAMPLE:

  hlo-tune model.mlir -o model.tuning --timeout=60
  hlo-run model.mlir --options=tuning=model.tuning
)");

volatile std::sig_atomic_t stopSignal = 0;
} // namespace

static void installStopHandlers() {
  for (int signalNumber : {SIGHUP, SIGINT, SIGTERM})
    std::signal(signalNumber, [](int number) { stopSignal = number; });
}

static Error checkFlags(const RunOptions &run) {
  if (!(timeoutSeconds > 0))
    return makeError("--timeout is ", llvm::formatv("{0}", +timeoutSeconds),
                     ", but must be a positive number of seconds");
  auto isSpecialFile = [](StringRef path) {
    return path == "-" || (llvm::sys::fs::exists(path) &&
                           !llvm::sys::fs::is_regular_file(path));
  };
  if (isSpecialFile(run.path))
    return makeError("hlo-tune reads the program for each candidate, so '",
                     run.path, "' must be a regular file");
  if (outputPath.empty() || isSpecialFile(outputPath))
    return makeError("hlo-tune updates its output as it goes, so '", outputPath,
                     "' must be a regular file");
  if (StringRef(" " + run.compile.pipelineOptions).contains(" tuning="))
    return makeError("hlo-tune sets the option tuning itself; to start from a "
                     "tuning file, give it to -o");
  if (hasSeveralRanks())
    return makeError("hlo-tune runs as one process; start it without mpirun");
  SmallVector<std::string> inputs = inputFlags.compile.getInputFiles();
  inputs.push_back(run.path);
  for (StringRef source : run.only.inputs)
    inputs.push_back(getArrayFile(source));
  return checkOutputsAreNotInputs(outputPath.getValue(), inputs);
}

/// Empty if the target's times can be measured.
static std::string getReasonForCostModel(Target &target) {
  if (target.getDeviceKind() == hlo_runtime::DeviceKind::Emulator)
    return "the emulator's times say nothing of a GPU's";
  MaybeDevice device = target.getDevice();
  return device ? ""
                : "the GPU is absent (" +
                      StringRef(toString(device.takeError()))
                          .split('\n')
                          .first.str() +
                      ")";
}

static Error lower(Program &program) {
  return program.compiler->lower(*program.module, program.entries).takeError();
}

/// Shows the compiler's decisions under the tuning file.
static Error printRemarks(RunOptions run) {
  run.compile.pipelineOptions += " tuning={" + outputPath + "}";
  Program program;
  SmallVector<Case> cases;
  if (Error error = program.load(run, run.path, run.compile, cases))
    return error;
  if (Error error = run.remarks->apply(*program.compiler))
    return error;
  return lower(program);
}

static Error tune(const RunOptions &run, TuneOptions options) {
  if (Error error = checkFlags(run))
    return error;
  Program program;
  SmallVector<Case> cases;
  if (Error error = program.load(run, run.path, run.compile, cases))
    return error;
  MLIRContext *context = program.compiler->getContext();
  // An output that is corrupt or cannot be written is reported at once.
  if (Error error = updateTuningFile(outputPath, context, {}))
    return error;
  options.reasonForCostModel =
      getReasonForCostModel(program.compiler->getTarget());

  // The search takes the place of the compiler's choice, which ends the
  // pipeline with a failure.
  std::optional<Error> result;
  context->registerActionHandler(
      [&](function_ref<void()> execute, const tracing::Action &action) {
        const auto *choice = dyn_cast<ChooseSchedulesAction>(&action);
        if (!choice)
          return execute();
        auto kernels = findTunableKernels(choice->module, choice->scheduler);
        if (failed(kernels))
          return;
        installStopHandlers();
        result.emplace(
            tuneKernels(choice->module, choice->scheduler, *kernels, options));
      });
  Error pipelineError = lower(program);
  if (!result)
    return pipelineError
               ? std::move(pipelineError)
               : makeError("this compilation chooses no schedules; give a "
                           "program of the 'fused' stage or earlier, and leave "
                           "fast-paths on");
  consumeError(std::move(pipelineError));
  if (*result || stopSignal || !run.remarks->isAnySet())
    return std::move(*result);
  return printRemarks(run);
}

int main(int argc, char **argv) {
  Clock::time_point start = Clock::now();
  llvm::InitLLVM init(argc, argv);
  parseCommandLine(argc, argv,
                   "Finds the fastest schedules of an HLO program\n");
  llvm::Expected<RunOptions> run = inputFlags.get();
  if (!run)
    return reportStatus(run.takeError());
  if (workerSocket.getNumOccurrences())
    return reportStatus(serveTimingRequests(workerSocket, *run));

  int status = reportStatus(tune(*run, {ArrayRef(argv, argc), outputPath, start,
                                        timeoutSeconds, "", &stopSignal}));
  if (stopSignal) {
    // So that a shell's loop ends too.
    llvm::outs().flush();
    std::signal(stopSignal, SIG_DFL);
    std::raise(stopSignal);
  }
  return status;
}
