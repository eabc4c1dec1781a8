// What the tuner asks of its worker process, and the answer.

#ifndef HLO_TOOLS_HLO_TUNE_TIMINGS_H
#define HLO_TOOLS_HLO_TUNE_TIMINGS_H

#include "llvm/Support/JSON.h"

#include <map>

namespace mlir::hlo {
/// Times variants of the program in turns, so that noise affects all alike.
struct TimingRequest {
  /// For each variant, the text of a tuning file.
  std::vector<std::string> tunings;
  bool isProfiled = true;
  /// Further rounds, up to the maximum, follow while `seconds` last.
  int64_t minRoundCount = 1, maxRoundCount = 1;
  double seconds = 0;
};

/// Nanoseconds for a call of the program, in each round.
using Samples = std::vector<double>;

struct VariantTimings {
  Samples total;
  /// By `hlo.name`.
  std::map<std::string, Samples> kernels;
  /// The kernels that were measured together with others.
  std::vector<std::string> estimatedKernels;
};

struct TimingResponse {
  /// If it is not empty, a variant has failed or has given other values.
  std::string error;
  std::vector<VariantTimings> variants;
};

llvm::json::Value toJSON(const TimingRequest &request);
llvm::json::Value toJSON(const VariantTimings &timings);
llvm::json::Value toJSON(const TimingResponse &response);
bool fromJSON(const llvm::json::Value &value, TimingRequest &request,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, VariantTimings &timings,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, TimingResponse &response,
              llvm::json::Path path);

/// Sends `message` as one line. Returns false if the peer has ended.
bool sendMessage(int socket, const llvm::json::Value &message);

double getMedian(Samples samples);

/// Compares two variants round by round.
struct Comparison {
  Comparison(const Samples &baseline, const Samples &candidate);

  /// Whether the candidate takes under `maxRatio` of the baseline's time, and
  /// wins more rounds than chance would explain. That needs 5 rounds or more.
  bool isReliablyFaster(double maxRatio) const;

  /// Of the candidate's time to the baseline's.
  double medianRatio = 1;
  size_t roundCount = 0, winCount = 0;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_TUNE_TIMINGS_H
