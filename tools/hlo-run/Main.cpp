// hlo-run: compiles a program in this process, and runs it.

#include "compiler/Files.h"
#include "tools/hlo-run/InputFlags.h"
#include "tools/hlo-run/Ranks.h"
#include "tools/hlo-run/Runner.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::hlo;
namespace cl = llvm::cl;

namespace {
InputFlags inputFlags;
Flags outputs(
    "output",
    "A .npy, .npz or .safetensors file; without it, results are printed");
Flags infeeds("infeed",
              "A file or literal for each value that comes from the host");
Flag<unsigned> printLimit("print-limit", "Elements of a result to print",
                          cl::init(64));
Flag<unsigned> benchmark("benchmark", "Time this many calls; print JSON");
Flag<std::string> profile("profile",
                          "Print each kernel's time; write a Chrome trace to "
                          "this file",
                          cl::ValueOptional);
Flag<bool> report("report", "Describe each GPU kernel after the run");
Flags expected("expect", "Fail unless a result matches this file or literal");
Flag<double> relative("rtol", "Relative tolerance; default: a few ulps");
Flag<double> absolute("atol", "Absolute tolerance; default: 0");
Flag<bool> test("test", "Check each function's hlo.inputs and hlo.expect");
Flag<std::string> compare("compare",
                          "Also run the default pipeline, on this file or FILE",
                          cl::ValueOptional);
Flag<std::string> baselineTarget("baseline-target",
                                 "The target that --compare uses");
Flag<std::string> baselineOptions("baseline-options",
                                  "The options that --compare uses");
Flag<bool> perfMap("perf-map", "Name the compiled kernels for Linux perf");

cl::extrahelp example(R"(
EXAMPLE:

  hlo-run model.mlir --input=x.npy --input=2xf32=1,2 --output=y.npy
)");
} // namespace

static llvm::Error checkOutputPaths() {
  SmallVector<std::string> read = inputFlags.compile.getInputFiles();
  read.append({inputFlags.path, compare});
  for (const auto &sources : {expected.get(), infeeds.get()})
    for (StringRef source : sources)
      read.push_back(getArrayFile(source));
  // An array may be updated in place, but an archive would lose its others.
  for (StringRef source : inputFlags.inputs.get())
    if (!source.ends_with(".npy"))
      read.push_back(getArrayFile(source));
  SmallVector<std::string> written =
      llvm::map_to_vector(outputs.get(), getArrayFile);
  if (llvm::Error error = checkOutputsAreNotInputs(written, read))
    return error;
  if (profile.empty())
    return llvm::Error::success();
  std::string trace = expandRank(profile);
  if (llvm::is_contained(written, trace))
    return makeError("'", trace, "' is named by both --profile and --output");
  if (hasSeveralRanks() && trace == profile)
    return makeError("each rank writes a trace, so --profile needs {rank} in "
                     "its file name");
  for (StringRef source : inputFlags.inputs.get())
    read.push_back(getArrayFile(source));
  return checkOutputsAreNotInputs(trace, read);
}

static llvm::Expected<RunOptions> collectOptions() {
  if (llvm::Error error = checkOutputPaths())
    return error;

  RunOptions options;
  if (llvm::Error error = inputFlags.get().moveInto(options))
    return error;
  options.only.outputs = outputs.get();
  options.only.expected = expected.get();
  options.infeeds = infeeds.get();
  if (relative.getNumOccurrences() || absolute.getNumOccurrences())
    options.only.tolerance = Tolerance{std::nullopt, absolute};
  if (relative.getNumOccurrences())
    options.only.tolerance->relative = relative;
  options.test = test;
  options.benchmarkCalls = benchmark;
  options.printLimit = printLimit;
  if (profile.getNumOccurrences())
    options.profilePath = profile;
  if (options.profilePath && options.test)
    return makeError("--profile describes one function, so it excludes --test");

  options.compile.report = report;
  options.compile.writesPerfMap = perfMap;

  CompileOptions &baseline = options.baseline;
  baseline.target = baselineTarget.empty() ? options.compile.target
                                           : baselineTarget.getValue();
  if (baseline.target == options.compile.target) {
    baseline.chip = options.compile.chip;
    baseline.deviceIndex = options.compile.deviceIndex;
  }
  baseline.pipelineOptions = baselineOptions;
  baseline.sharedLibraries = options.compile.sharedLibraries;
  if (compare.getNumOccurrences() || !baselineTarget.empty() ||
      !baselineOptions.empty())
    options.baselinePath = compare.empty() ? options.path : compare.getValue();
  if (options.baselinePath == "-")
    return makeError("--compare reads the program twice, so it needs a file");
  return options;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  parseCommandLine(argc, argv, "Compiles an HLO program and runs it\n");
  llvm::Expected<RunOptions> options = collectOptions();
  return reportStatus(options ? run(*options) : options.takeError());
}
