#include "tools/hlo-tune/Timings.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/socket.h>

using namespace mlir;
namespace json = llvm::json;

json::Value hlo::toJSON(const TimingRequest &request) {
  return json::Object{{"tunings", request.tunings},
                      {"isProfiled", request.isProfiled},
                      {"minRoundCount", request.minRoundCount},
                      {"maxRoundCount", request.maxRoundCount},
                      {"seconds", request.seconds}};
}

json::Value hlo::toJSON(const VariantTimings &timings) {
  json::Object kernels;
  for (const auto &[name, samples] : timings.kernels)
    kernels[name] = samples;
  return json::Object{{"total", timings.total},
                      {"kernels", std::move(kernels)},
                      {"estimatedKernels", timings.estimatedKernels}};
}

json::Value hlo::toJSON(const TimingResponse &response) {
  return json::Object{{"error", json::isUTF8(response.error)
                                    ? response.error
                                    : json::fixUTF8(response.error)},
                      {"variants", response.variants}};
}

bool hlo::fromJSON(const json::Value &value, TimingRequest &request,
                   json::Path path) {
  json::ObjectMapper mapper(value, path);
  return mapper && mapper.map("tunings", request.tunings) &&
         mapper.map("isProfiled", request.isProfiled) &&
         mapper.map("minRoundCount", request.minRoundCount) &&
         mapper.map("maxRoundCount", request.maxRoundCount) &&
         mapper.map("seconds", request.seconds);
}

bool hlo::fromJSON(const json::Value &value, VariantTimings &timings,
                   json::Path path) {
  json::ObjectMapper mapper(value, path);
  return mapper && mapper.map("total", timings.total) &&
         mapper.map("kernels", timings.kernels) &&
         mapper.map("estimatedKernels", timings.estimatedKernels);
}

bool hlo::fromJSON(const json::Value &value, TimingResponse &response,
                   json::Path path) {
  json::ObjectMapper mapper(value, path);
  return mapper && mapper.map("error", response.error) &&
         mapper.map("variants", response.variants);
}

bool hlo::sendMessage(int socket, const json::Value &message) {
  std::string line = llvm::formatv("{0}\n", message);
  for (llvm::StringRef rest = line; !rest.empty();) {
    ssize_t count = llvm::sys::RetryAfterSignal(-1, send, socket, rest.data(),
                                                rest.size(), MSG_NOSIGNAL);
    if (count < 0)
      return false;
    rest = rest.drop_front(count);
  }
  return true;
}

double hlo::getMedian(Samples samples) {
  llvm::sort(samples);
  return samples.empty() ? 0 : samples[samples.size() / 2];
}

hlo::Comparison::Comparison(const Samples &baseline, const Samples &candidate) {
  Samples ratios;
  for (auto [before, after] : llvm::zip(baseline, candidate))
    ratios.push_back(before > 0 && after > 0 ? after / before : 1);
  if (ratios.empty())
    return;
  medianRatio = getMedian(ratios);
  roundCount = ratios.size();
  winCount = llvm::count_if(ratios, [](double ratio) { return ratio < 1; });
}

/// A one-sided sign test.
bool hlo::Comparison::isReliablyFaster(double maxRatio) const {
  // 5 wins of 5 need 1/32. With more rounds, a stricter level costs little.
  double significanceLevel = roundCount < 12 ? 0.035 : 0.005;
  double probability = 0, term = std::ldexp(1.0, -int(roundCount));
  for (size_t lossCount = 0; lossCount <= roundCount - winCount; ++lossCount) {
    probability += term;
    term *= double(roundCount - lossCount) / double(lossCount + 1);
  }
  return medianRatio < maxRatio && probability < significanceLevel;
}
