#include "tools/hlo-tune/Tuner.h"

#include "compiler/Source.h"
#include "compiler/profile/ProfileReport.h"
#include "passes/schedule/KernelKey.h"
#include "tools/hlo-tune/ProgressBar.h"
#include "tools/hlo-tune/TuningOutput.h"
#include "tools/hlo-tune/WorkerProcess.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;

/// A candidate must take under this fraction of the best time so far, and the
/// tuned program under this fraction of the default's.
static constexpr double kWinningRatio = 0.98, kWinningProgramRatio = 0.99;

namespace {
/// The state of the search for one kernel.
struct KernelSearch {
  TunableKernel *kernel;
  /// Of all its launches in a call of the program, with the default schedule.
  double defaultNanoseconds = 0;
  /// The best time so far, as a fraction of that.
  double bestRatio = 1;
  /// Whether it is measured together with other kernels.
  bool isEstimated = false;
  /// Whether a measurement has decided its entry of the tuning file.
  bool isDecided = false;
  bool hasWarned = false;
};

/// A candidate for each of several kernels, which one compilation serves.
using Trial = SmallVector<std::pair<KernelSearch *, DictionaryAttr>>;

class Tuner {
public:
  Tuner(ModuleOp module, Scheduler &scheduler,
        MutableArrayRef<TunableKernel> kernels, const TuneOptions &options,
        const TuningFile &oldEntries)
      : context(module.getContext()),
        targetKey(getTargetKey(
            module->getAttrOfType<kernel::TargetAttr>(kTargetAttrName))),
        scheduler(scheduler), options(options), oldEntries(oldEntries),
        worker(options.commandLine) {
    for (TunableKernel &kernel : kernels)
      searches.push_back({&kernel});
  }

  Error rankByCostModel();
  Error searchByMeasurement();

private:
  double getElapsedSeconds() const {
    return getMillisecondsSince(options.start) / 1000;
  }
  bool isInterrupted() const { return *options.stopSignal != 0; }

  TuningEntry createEntry(const TunableKernel &kernel,
                          DictionaryAttr schedule) const {
    return {kernel.names.front(), kernel.key, targetKey, schedule};
  }
  /// The text of a tuning file with the best schedules, and those of `trial`.
  std::string printTuning(const Trial &trial = {}) const;
  Error saveEntries();

  std::optional<TimingResponse> measure(const TimingRequest &request,
                                        double deadlineSeconds);
  void selectKernels(const VariantTimings &profile);
  Trial createTrial();
  Comparison compareKernel(const KernelSearch &search,
                           const TimingResponse &response) const;
  Error runTrial(const Trial &trial, double deadlineSeconds);
  void handleFailure(const Trial &trial, StringRef reason);
  void compareWholePrograms();
  void printWinners() const;

  MLIRContext *context;
  std::string targetKey;
  Scheduler &scheduler;
  const TuneOptions &options;
  const TuningFile &oldEntries;
  WorkerProcess worker;
  ProgressBar progress;
  std::mt19937_64 generator;

  std::vector<KernelSearch> searches;
  /// Those that take enough time to matter.
  SmallVector<KernelSearch *> selected;
  /// The halves of trials that have failed.
  std::deque<Trial> retries;
  size_t candidateCount = 0, measuredCount = 0;
  /// To compile and run the default program, and for a call of it.
  double startUpSeconds = 0, callSeconds = 0;
};
} // namespace

static bool isImproved(const TunableKernel &kernel) {
  return kernel.best != kernel.defaultChoice.schedule;
}

static Samples sumSamples(const VariantTimings &timings,
                          ArrayRef<std::string> names) {
  Samples sums(timings.total.size());
  for (const std::string &name : names)
    if (auto found = timings.kernels.find(name); found != timings.kernels.end())
      for (auto [sum, sample] : llvm::zip(sums, found->second))
        sum += sample;
  return sums;
}

std::string Tuner::printTuning(const Trial &trial) const {
  TuningFile file;
  for (const KernelSearch &search : searches)
    if (isImproved(*search.kernel))
      file.insert(createEntry(*search.kernel, search.kernel->best));
  for (auto [search, schedule] : trial)
    file.insert(createEntry(*search->kernel, schedule));
  std::string text;
  llvm::raw_string_ostream os(text);
  file.print(os);
  return text;
}

/// Where the default schedule has won, the entry holds it. So does the entry
/// that ends the warning about a stale one of the same name.
Error Tuner::saveEntries() {
  SmallVector<TuningEntry> entries;
  for (const KernelSearch &search : searches) {
    const TunableKernel &kernel = *search.kernel;
    bool hasStaleEntry = !oldEntries.find(kernel.key, targetKey) &&
                         llvm::any_of(kernel.names, [&](StringRef name) {
                           return oldEntries.findByName(name);
                         });
    if (search.isDecided || hasStaleEntry)
      entries.push_back(createEntry(kernel, kernel.best));
  }
  return updateTuningFile(options.outputPath, context, entries);
}

Error Tuner::rankByCostModel() {
  double defaultCost = 0, bestCost = 0;
  size_t rankedCount = 0;
  for (KernelSearch &search : searches) {
    TunableKernel &kernel = *search.kernel;
    if (isInterrupted() || getElapsedSeconds() > options.timeoutSeconds)
      break;
    // An older entry may have been measured.
    if (oldEntries.find(kernel.key, targetKey))
      continue;
    progress.draw(double(&search - searches.data()) / double(searches.size()),
                  kernel.names.front());
    kernel.enumerate(scheduler);
    Candidate best = kernel.defaultChoice;
    if (kernel.getUntriedCount() &&
        kernel.getCheapestUntried().nanoseconds < best.nanoseconds)
      best = kernel.getCheapestUntried();
    kernel.best = best.schedule;
    search.isDecided = true;
    ++rankedCount;
    candidateCount += kernel.getUntriedCount() + 1;
    defaultCost += kernel.defaultChoice.nanoseconds * kernel.names.size();
    bestCost += best.nanoseconds * kernel.names.size();
  }
  progress.clear();
  llvm::outs() << llvm::formatv(
      "nothing was measured, because {0}\nranked {1} schedules of {2} kernels "
      "by the cost model; estimated time: default {3}, best {4}\n",
      options.reasonForCostModel, candidateCount, rankedCount,
      formatDuration(defaultCost), formatDuration(bestCost));
  return saveEntries();
}

std::optional<TimingResponse> Tuner::measure(const TimingRequest &request,
                                             double deadlineSeconds) {
  double savedNanoseconds = 0;
  for (const KernelSearch *search : selected)
    savedNanoseconds += search->defaultNanoseconds * (1 - search->bestRatio);
  std::string status = llvm::formatv(
      "{0} of {1} candidates; {2} saved in each call", measuredCount,
      candidateCount, formatDuration(savedNanoseconds));
  return worker.measure(request, [&] {
    progress.draw(std::max(getElapsedSeconds() / options.timeoutSeconds,
                           double(measuredCount) / double(candidateCount + 1)),
                  status);
    return !isInterrupted() && getElapsedSeconds() < deadlineSeconds;
  });
}

void Tuner::selectKernels(const VariantTimings &profile) {
  constexpr double kSelectedTimeFraction = 0.99;
  llvm::StringSet<> estimated;
  estimated.insert_range(profile.estimatedKernels);
  double remaining = 0;
  for (KernelSearch &search : searches) {
    ArrayRef<std::string> names = search.kernel->names;
    search.defaultNanoseconds = getMedian(sumSamples(profile, names));
    search.isEstimated = llvm::any_of(
        names, [&](StringRef name) { return estimated.contains(name); });
    remaining += search.defaultNanoseconds;
  }
  llvm::stable_sort(searches, [](const auto &lhs, const auto &rhs) {
    return lhs.defaultNanoseconds > rhs.defaultNanoseconds;
  });
  double negligible = (1 - kSelectedTimeFraction) * getMedian(profile.total);
  for (KernelSearch &search : searches) {
    // Enumeration leaves most of the time to the measurements.
    if (remaining <= negligible || isInterrupted() ||
        (!selected.empty() && getElapsedSeconds() > options.timeoutSeconds / 2))
      break;
    remaining -= search.defaultNanoseconds;
    const TuningEntry *old = oldEntries.find(search.kernel->key, targetKey);
    search.kernel->enumerate(scheduler, old ? old->schedule : nullptr);
    candidateCount += search.kernel->getUntriedCount();
    selected.push_back(&search);
  }
}

Trial Tuner::createTrial() {
  constexpr size_t kMaxKernelCount = 16;
  if (!retries.empty()) {
    Trial trial = std::move(retries.front());
    retries.pop_front();
    return trial;
  }
  // Each kernel gets trials in proportion to its time.
  auto getPriority = [](const KernelSearch *search) {
    return search->defaultNanoseconds * search->bestRatio /
           double(1 + search->kernel->getTriedCount());
  };
  llvm::stable_sort(selected, [&](const auto *lhs, const auto *rhs) {
    return getPriority(lhs) > getPriority(rhs);
  });
  Trial trial;
  bool hasEstimated = false;
  for (KernelSearch *search : selected) {
    // Of kernels that share a measurement, only one can change at a time.
    if (!search->kernel->getUntriedCount() ||
        (search->isEstimated && std::exchange(hasEstimated, true)))
      continue;
    trial.push_back({search, search->kernel->takeNextCandidate(generator)});
    if (trial.size() == kMaxKernelCount)
      break;
  }
  return trial;
}

Comparison Tuner::compareKernel(const KernelSearch &search,
                                const TimingResponse &response) const {
  SmallVector<std::string> names = search.kernel->names;
  if (search.isEstimated)
    for (const KernelSearch &other : searches)
      if (other.isEstimated && &other != &search)
        names.append(other.kernel->names);
  return {sumSamples(response.variants[0], names),
          sumSamples(response.variants[1], names)};
}

void Tuner::handleFailure(const Trial &trial, StringRef reason) {
  if (trial.size() > 1) {
    const auto *middle = trial.begin() + trial.size() / 2;
    retries.emplace_back(trial.begin(), middle);
    retries.emplace_back(middle, trial.end());
    return;
  }
  ++measuredCount;
  auto [search, schedule] = trial.front();
  // A candidate that is too slow to wait for is no fault.
  if (reason.empty() || std::exchange(search->hasWarned, true))
    return;
  progress.clear();
  llvm::errs() << "warning: " << search->kernel->names.front()
               << " does not get the schedule " << schedule << ": "
               << reason.split('\n').first << "\n";
}

Error Tuner::runTrial(const Trial &trial, double deadlineSeconds) {
  constexpr double kMinTimeoutSeconds = 5, kTimeoutFactor = 10;
  auto measureTrial = [&](int64_t minRoundCount, int64_t maxRoundCount,
                          double seconds) -> std::optional<TimingResponse> {
    double timeout =
        kMinTimeoutSeconds +
        kTimeoutFactor * (startUpSeconds + callSeconds * double(minRoundCount));
    std::optional<TimingResponse> response =
        measure({{printTuning(), printTuning(trial)},
                 /*isProfiled=*/true,
                 minRoundCount,
                 maxRoundCount,
                 seconds},
                std::min(deadlineSeconds, getElapsedSeconds() + timeout));
    if (response && response->error.empty())
      return response;
    handleFailure(trial, response ? response->error : "");
    return std::nullopt;
  };

  // A short measurement finds the candidates that deserve a longer one.
  std::optional<TimingResponse> response = measureTrial(1, 5, 0.03);
  if (!response)
    return Error::success();
  auto promising = llvm::filter_to_vector(trial, [&](const auto &entry) {
    return compareKernel(*entry.first, *response).medianRatio < kWinningRatio;
  });
  if (!promising.empty() && !(response = measureTrial(5, 31, 0.15)))
    return Error::success();
  measuredCount += trial.size();

  bool hasChanged = false;
  for (auto [search, schedule] : trial)
    hasChanged |= !std::exchange(search->isDecided, true);
  for (auto [search, schedule] : promising) {
    Comparison comparison = compareKernel(*search, *response);
    if (!comparison.isReliablyFaster(kWinningRatio))
      continue;
    search->kernel->best = schedule;
    search->bestRatio *= comparison.medianRatio;
    hasChanged = true;
    candidateCount -= search->kernel->getUntriedCount();
    search->kernel->enumerateAroundBest(scheduler);
    candidateCount += search->kernel->getUntriedCount();
  }
  return hasChanged ? saveEntries() : Error::success();
}

/// A kernel may gain at the cost of another, through the caches. So the
/// schedules are kept only if the program is faster, without instrumentation.
void Tuner::compareWholePrograms() {
  constexpr double kMaxSeconds = 1.5, kGraceSeconds = 2;
  std::string tuned = printTuning();
  Trial winners;
  for (KernelSearch &search : searches)
    if (DictionaryAttr &best = search.kernel->best; isImproved(*search.kernel))
      winners.push_back(
          {&search,
           std::exchange(best, search.kernel->defaultChoice.schedule)});
  if (winners.empty()) {
    progress.clear();
    llvm::outs() << "no schedule is faster than the default; speedup 1.00x\n";
    return;
  }
  double remainingSeconds =
      options.timeoutSeconds - getElapsedSeconds() - 2 * startUpSeconds;
  std::optional<TimingResponse> response =
      measure({{printTuning(), tuned},
               /*isProfiled=*/false,
               /*minRoundCount=*/5,
               /*maxRoundCount=*/201,
               std::clamp(remainingSeconds / 2, 0.0, kMaxSeconds)},
              options.timeoutSeconds + kGraceSeconds);
  progress.clear();
  auto keepWinners = [&] {
    for (auto [search, schedule] : winners)
      search->kernel->best = schedule;
    printWinners();
  };
  if (isInterrupted())
    return keepWinners();
  if (!response || !response->error.empty()) {
    llvm::errs() << "warning: the default schedules are kept, because the "
                    "last comparison failed: "
                 << (response ? response->error : "it exceeded --timeout")
                 << "\n";
    return;
  }
  const Samples &before = response->variants[0].total;
  Comparison comparison(before, response->variants[1].total);
  if (!comparison.isReliablyFaster(kWinningProgramRatio)) {
    llvm::outs()
        << "the faster kernels do not make the program reliably faster, so "
           "the default schedules are kept; speedup 1.00x\n";
    return;
  }
  keepWinners();
  llvm::outs() << llvm::formatv(
      "default {0}, tuned {1}; speedup {2:F2}x\n",
      formatDuration(getMedian(before)),
      formatDuration(getMedian(before) * comparison.medianRatio),
      1 / comparison.medianRatio);
}

void Tuner::printWinners() const {
  for (const KernelSearch &search : searches) {
    const TunableKernel &kernel = *search.kernel;
    if (!isImproved(kernel))
      continue;
    llvm::outs() << kernel.names.front();
    if (kernel.names.size() > 1)
      llvm::outs() << " and " << kernel.names.size() - 1 << " equal";
    llvm::outs() << ": " << formatDuration(search.defaultNanoseconds) << " -> "
                 << formatDuration(search.defaultNanoseconds * search.bestRatio)
                 << " with " << kernel.best << "\n";
  }
}

Error Tuner::searchByMeasurement() {
  double startSeconds = getElapsedSeconds();
  std::optional<TimingResponse> profile =
      measure({{printTuning()}, /*isProfiled=*/true, 1, 9, /*seconds=*/0.1},
              options.timeoutSeconds);
  if (!profile) {
    progress.clear();
    if (!isInterrupted())
      llvm::errs() << "warning: nothing was tuned: the program takes more than "
                      "--timeout="
                   << llvm::formatv("{0:F1}", options.timeoutSeconds)
                   << " seconds to compile and run\n";
    return saveEntries();
  }
  if (StringRef(profile->error).contains("error: "))
    return llvm::make_error<DiagnosticsError>(profile->error);
  if (!profile->error.empty())
    return makeError("the program fails with its default schedules: ",
                     profile->error);
  startUpSeconds = getElapsedSeconds() - startSeconds;
  callSeconds = getMedian(profile->variants.front().total) / 1e9;
  selectKernels(profile->variants.front());

  // The rest is for `compareWholePrograms`.
  double deadlineSeconds = options.timeoutSeconds -
                           std::max(std::min(options.timeoutSeconds / 10, 3.0),
                                    2 * startUpSeconds + 10 * callSeconds);
  double longestTrialSeconds = 0;
  while (!isInterrupted() &&
         getElapsedSeconds() + longestTrialSeconds < deadlineSeconds) {
    Trial trial = createTrial();
    if (trial.empty())
      break;
    startSeconds = getElapsedSeconds();
    if (Error error = runTrial(trial, deadlineSeconds))
      return error;
    // A worker that is killed has to compile the default program again.
    longestTrialSeconds =
        std::max(0.8 * longestTrialSeconds, getElapsedSeconds() - startSeconds);
  }
  progress.clear();
  llvm::outs() << llvm::formatv(
      "{0}measured {1} of {2} candidates for {3} of {4} distinct kernels\n",
      isInterrupted() ? "interrupted; " : "", measuredCount, candidateCount,
      selected.size(), searches.size());
  llvm::outs().flush();
  if (isInterrupted())
    printWinners();
  else
    compareWholePrograms();
  return saveEntries();
}

Error hlo::tuneKernels(ModuleOp module, Scheduler &scheduler,
                       MutableArrayRef<TunableKernel> kernels,
                       const TuneOptions &options) {
  llvm::Expected<TuningFile> oldEntries =
      readOldEntries(options.outputPath, module.getContext());
  if (!oldEntries)
    return oldEntries.takeError();
  Tuner tuner(module, scheduler, kernels, options, *oldEntries);
  return options.reasonForCostModel.empty() ? tuner.searchByMeasurement()
                                            : tuner.rankByCostModel();
}
