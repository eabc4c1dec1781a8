#include "tools/hlo-tune/Worker.h"

#include "compiler/Files.h"
#include "passes/schedule/TuningFile.h"
#include "tools/hlo-run/Invocation.h"
#include "tools/hlo-run/Program.h"
#include "tools/hlo-tune/Timings.h"
#include "llvm/ADT/ScopeExit.h"

#include <csignal>
#include <sys/prctl.h>

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
using llvm::Expected;

/// Another schedule sums in another order. So floats may differ by this
/// fraction of a result's largest magnitude.
static double getRelativeTolerance(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  auto type = dyn_cast<FloatType>(element);
  if (!type)
    return 0;
  int precision = int(type.getFPMantissaWidth());
  return std::ldexp(type.getWidth() >= 32 ? 2048 : 4, -precision);
}

static Error checkResults(ArrayRef<Array> actual, ArrayRef<Array> expected) {
  for (size_t index = 0; index < expected.size(); ++index) {
    Difference exact = compareArrays(actual[index], expected[index], {0.0, 0});
    if (exact.mismatch.empty())
      continue;
    double tolerance =
        exact.scale * getRelativeTolerance(expected[index].elementType);
    std::string mismatch =
        compareArrays(actual[index], expected[index], {0.0, tolerance})
            .mismatch;
    if (!mismatch.empty())
      return makeError(
          "result ", index,
          " differs from that of the default schedules: ", mismatch);
  }
  return Error::success();
}

namespace {
/// The program, compiled with one tuning file.
struct Variant {
  Error recordRound(VariantTimings &timings, unsigned callCount);

  std::string tuning;
  SmallVector<Case> cases;
  Program program;
  std::optional<Invocation> invocation;
};

class Worker {
public:
  explicit Worker(const RunOptions &options) : options(options) {}

  Expected<std::vector<VariantTimings>> measure(const TimingRequest &request);

private:
  Error compile(Variant &variant, bool isProfiled);
  Error prepareArguments(Invocation &invocation);
  Expected<std::shared_ptr<Variant>> getVariant(StringRef tuning,
                                                bool isProfiled);

  const RunOptions &options;
  /// Has the default schedules. Its context owns the types of the arrays.
  std::shared_ptr<Variant> reference;
  SmallVector<Array> expectedResults;
  /// Those of the last request, and the ones that this request has added.
  SmallVector<std::shared_ptr<Variant>> cache;
};
} // namespace

Error Variant::recordRound(VariantTimings &timings, unsigned callCount) {
  if (program.profiler)
    program.profiler->reset();
  invocation->milliseconds.clear();
  if (Error error = invocation->time(callCount))
    return error;
  timings.total.push_back(llvm::sum_of(invocation->milliseconds) * 1e6 /
                          callCount);
  if (!program.profiler)
    return Error::success();
  timings.estimatedKernels.clear();
  for (const KernelProfile &row : program.profiler->getProfile().kernels) {
    if (row.kernel->kind != KernelKind::Kernel)
      continue;
    Samples &samples = timings.kernels[row.kernel->name];
    samples.resize(timings.total.size());
    samples.back() = row.nanoseconds / callCount;
    if (row.isEstimated)
      timings.estimatedKernels.push_back(row.kernel->name);
  }
  return Error::success();
}

Error Worker::compile(Variant &variant, bool isProfiled) {
  Expected<TemporaryFile> file = TemporaryFile::create("hlo-tune-%%%%%%%%");
  if (!file)
    return file.takeError();
  file->unlink();
  if (Error error = file->write("a temporary tuning file",
                                [&](raw_ostream &os) { os << variant.tuning; }))
    return error;
  CompileOptions compileOptions = options.compile;
  compileOptions.pipelineOptions += " tuning=" + file->getPath();

  Program &program = variant.program;
  if (Error error =
          program.load(options, options.path, compileOptions, variant.cases))
    return error;
  if (isProfiled)
    program.profiler =
        std::make_unique<Profiler>(*program.compiler, /*traceLimit=*/0);
  return program.compile();
}

/// Variants share the memory of their inputs, unless they may write to it.
Error Worker::prepareArguments(Invocation &invocation) {
  ArrayRef<Type> types = invocation.function.getArgumentTypes();
  if (!reference || llvm::any_of(types, llvm::IsaPred<BaseMemRefType>))
    return invocation.prepare();
  invocation.arguments = reference->invocation->arguments;
  for (auto [argument, type] : llvm::zip(invocation.arguments, types))
    argument.elementType = getElementTypeOrSelf(type);
  return Error::success();
}

Expected<std::shared_ptr<Variant>> Worker::getVariant(StringRef tuning,
                                                      bool isProfiled) {
  auto matches = [&](const std::shared_ptr<Variant> &variant) {
    return variant && variant->tuning == tuning &&
           bool(variant->program.profiler) == isProfiled;
  };
  if (matches(reference))
    return reference;
  if (auto *found = llvm::find_if(cache, matches); found != cache.end())
    return *found;

  auto variant = std::make_shared<Variant>();
  variant->tuning = tuning;
  if (Error error = compile(*variant, isProfiled))
    return error;
  Invocation &invocation = variant->invocation.emplace(
      variant->program.functions.front(), variant->cases.front(), options);
  if (Error error = prepareArguments(invocation))
    return error;
  if (Error error = invocation.call())
    return error;
  SmallVector<Array> results = std::exchange(invocation.results, {});
  if (!reference) {
    expectedResults = results;
    return reference = variant;
  }
  if (Error error = checkResults(results, expectedResults))
    return error;
  return cache.emplace_back(variant);
}

Expected<std::vector<VariantTimings>>
Worker::measure(const TimingRequest &request) {
  if (!reference) {
    std::string noEntries;
    llvm::raw_string_ostream os(noEntries);
    TuningFile().print(os);
    if (Error error = getVariant(noEntries, /*isProfiled=*/true).takeError())
      return error;
  }
  llvm::erase_if(cache, [&](const std::shared_ptr<Variant> &variant) {
    return !llvm::is_contained(request.tunings, variant->tuning);
  });
  SmallVector<std::shared_ptr<Variant>> variants;
  for (const std::string &tuning : request.tunings)
    if (Error error = getVariant(tuning, request.isProfiled)
                          .moveInto(variants.emplace_back()))
      return error;

  // A short call is repeated, after one that refills the caches.
  constexpr double kSampleNanoseconds = 5e5, kMaxWarmUpNanoseconds = 2e7;
  constexpr double kMaxCallCount = 1000;
  std::vector<VariantTimings> timings(variants.size());
  Clock::time_point start = Clock::now();
  double callNanoseconds = 0;
  for (int64_t round = 0; round < request.maxRoundCount; ++round) {
    if (round >= request.minRoundCount &&
        getMillisecondsSince(start) > request.seconds * 1000)
      break;
    for (size_t turn = 0; turn < variants.size(); ++turn) {
      size_t index = round % 2 ? variants.size() - 1 - turn : turn;
      if (callNanoseconds < kMaxWarmUpNanoseconds) {
        Invocation &invocation = *variants[index]->invocation;
        if (Error error = invocation.time(1))
          return error;
        callNanoseconds = invocation.milliseconds.back() * 1e6;
      }
      auto callCount = unsigned(
          std::clamp(kSampleNanoseconds / callNanoseconds, 1.0, kMaxCallCount));
      if (Error error = variants[index]->recordRound(timings[index], callCount))
        return error;
    }
  }
  return timings;
}

Error hlo::serveTimingRequests(int socket, const RunOptions &options) {
  // A kernel that never returns must not outlive the tuner.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  FILE *requests = fdopen(socket, "r");
  if (!requests)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  char *line = nullptr;
  size_t capacity = 0;
  llvm::scope_exit release([&] {
    std::free(line);
    std::fclose(requests);
  });
  Worker worker(options);
  while (getline(&line, &capacity, requests) > 0) {
    Expected<TimingRequest> request = llvm::json::parse<TimingRequest>(line);
    if (!request)
      return request.takeError();
    TimingResponse response;
    if (Error error = worker.measure(*request).moveInto(response.variants))
      response.error = toString(std::move(error));
    if (!sendMessage(socket, response))
      break;
  }
  return Error::success();
}
