#include "tools/hlo-run/Runner.h"

#include "compiler/CommandLine.h"
#include "compiler/Files.h"
#include "compiler/profile/ProfileReport.h"
#include "runtime/Runtime.h"
#include "tools/hlo-run/Invocation.h"
#include "tools/hlo-run/Program.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;

using Arrays = SmallVector<Array>;

static Error check(const Case &job, const Arrays &actual,
                   const Arrays &expected, double *largest = nullptr) {
  if (actual.size() != expected.size())
    return makeError("@", job.function, " has ", actual.size(),
                     " results, but the baseline has ", expected.size());
  Error errors = Error::success();
  for (size_t index = 0; index < actual.size(); ++index) {
    Difference difference = compareArrays(actual[index], expected[index],
                                          job.tolerance.value_or(Tolerance()));
    if (largest)
      *largest = std::max(*largest, difference.largest);
    if (!difference.mismatch.empty() && (job.tolerance || !largest))
      errors = joinErrors(std::move(errors),
                          makeError("result ", index, " of @", job.function,
                                    ": ", difference.mismatch));
  }
  return errors;
}

static Error deliver(const Case &job, const Arrays &results,
                     const RunOptions &options) {
  if (job.outputs.empty() && job.expected.empty() && !options.baselinePath)
    return job.resultShards.print(results, options.printLimit);
  return job.resultShards.write(job.outputs, results);
}

static Error compareWithBaseline(Invocation &changed, Invocation baseline,
                                 const RunOptions &options) {
  baseline.hostQueue.printsSends = false;
  if (Error error = baseline.prepare())
    return error;
  if (Error error = baseline.call())
    return error;
  double largest = 0;
  if (Error error =
          check(changed.job, changed.results, baseline.results, &largest))
    return error;
  if (options.test)
    return Error::success();
  llvm::outs() << llvm::format("largest difference: %g\n", largest);
  // In turns, so that a change in the machine's speed affects both sides.
  constexpr unsigned kMaxTurnCount = 25;
  unsigned callCount = std::max(options.benchmarkCalls, 5u);
  unsigned turnLength = llvm::divideCeil(callCount, kMaxTurnCount);
  for (unsigned done = 0; done < callCount; done += turnLength)
    for (Invocation *side : {&baseline, &changed})
      if (Error error = side->time(std::min(turnLength, callCount - done)))
        return error;
  for (auto [name, side] :
       {std::pair("default", &baseline), std::pair("changed", &changed)}) {
    SmallVector<double> times = std::exchange(side->milliseconds, {});
    llvm::sort(times);
    llvm::outs() << llvm::format(
        "%s: %.4g ms (median of %zu calls, from %.4g to %.4g)\n", name,
        times[times.size() / 2], times.size(), times.front(), times.back());
  }
  return Error::success();
}

static Error reportProfile(const Profiler &profiler, unsigned callCount,
                           StringRef tracePath) {
  printProfileTable(profiler.getProfile(), callCount, llvm::outs());
  if (tracePath.empty())
    return Error::success();
  OutputFiles files;
  if (Error error = files.add(expandRank(tracePath), [&](raw_ostream &os) {
        writeChromeTrace(profiler, os);
      }))
    return error;
  return files.commit();
}

/// Makes the calls of --benchmark, which are also those that are profiled.
static Error measure(Invocation &invocation, Profiler *profiler,
                     const RunOptions &options) {
  if (!profiler)
    return invocation.time(options.benchmarkCalls);
  unsigned callCount = std::max(options.benchmarkCalls, 1u);
  // Counts need no warm-up call.
  if (options.benchmarkCalls || options.baselinePath ||
      !profiler->hasDeviceCounts()) {
    profiler->reset();
    if (Error error = invocation.time(callCount))
      return error;
  }
  return reportProfile(*profiler, callCount, *options.profilePath);
}

static Error runCase(const Case &job, const Program &program,
                     const Program &baseline, size_t index,
                     const RunOptions &options) {
  Invocation invocation(program.functions[index], job, options);
  if (Error error = invocation.prepare())
    return error;
  if (job.inputs.empty() && !invocation.arguments.empty() && !options.test)
    llvm::errs() << "note: no --input given; using random values from seed "
                 << options.seed << "\n";
  if (Error error = invocation.call())
    return error;
  if (!job.expected.empty())
    if (Error error = check(job, invocation.results, invocation.expected))
      return error;
  Arrays results = invocation.results;
  if (options.baselinePath)
    if (Error error = compareWithBaseline(
            invocation, {baseline.functions[index], job, options}, options))
      return error;
  if (Error error = deliver(job, results, options))
    return error;
  results.clear();
  if (options.compile.report)
    if (Error error = program.compiler->getTarget().printReport(llvm::outs()))
      return error;

  if (options.benchmarkCalls || program.profiler)
    if (Error error = measure(invocation, program.profiler.get(), options))
      return error;
  if (!options.benchmarkCalls)
    return Error::success();
  llvm::outs() << "peak memory of a call, results included: "
               << invocation.peakBytes << " bytes\n"
               << llvm::format("{\"compile_ms\": %.3f, \"run_ms\": [",
                               program.compileMilliseconds);
  llvm::interleaveComma(invocation.milliseconds, llvm::outs(), [](double time) {
    llvm::outs() << llvm::format("%.6f", time);
  });
  llvm::outs() << "]}\n";
  return Error::success();
}

Error hlo::run(const RunOptions &options) {
  SmallVector<Case> cases;
  Program program, baseline;
  CompileOptions compileOptions = options.compile;
  // The emulator then collects its counts.
  compileOptions.report |= options.profilePath.has_value();
  if (Error error = program.load(options, options.path, compileOptions, cases))
    return error;
  if (Error error = options.remarks->apply(*program.compiler))
    return error;
  if (options.profilePath) {
    constexpr size_t kTraceLimit = 200'000;
    program.profiler = std::make_unique<Profiler>(
        *program.compiler, options.profilePath->empty() ? 0 : kTraceLimit);
  }
  if (Error error = program.compile())
    return error;
  if (options.baselinePath) {
    if (Error error = baseline.load(options, *options.baselinePath,
                                    options.baseline, cases))
      return error;
    if (Error error = baseline.compile())
      return error;
  }
  if (!options.test)
    return runCase(cases.front(), program, baseline, 0, options);

  size_t failures = 0;
  for (auto [index, job] : llvm::enumerate(cases)) {
    if (Error error = runCase(job, program, baseline, index, options)) {
      llvm::errs() << "@" << job.function << " failed:\n";
      // The other ranks may be waiting for this one's data.
      if (hasSeveralRanks())
        return error;
      printError(std::move(error));
      ++failures;
    }
  }
  if (failures)
    return makeError(failures, " of ", cases.size(), " functions failed");
  llvm::outs() << "all " << cases.size() << " functions passed\n";
  return Error::success();
}
