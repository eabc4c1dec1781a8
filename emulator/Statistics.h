// Counts of what a kernel did, for the report.

#ifndef HLO_EMULATOR_STATISTICS_H
#define HLO_EMULATOR_STATISTICS_H

#include "emulator/Kernel.h"

#include <bitset>
#include <unordered_map>

namespace mlir::hlo::emulator {

/// Sums over launches.
struct Statistics {
  uint64_t launches = 0;
  /// Device memory: what lanes asked for, and the distinct sectors of each
  /// launch that this came to.
  uint64_t requestedBytes = 0, readBytes = 0, writtenBytes = 0;
  /// What waves used of the memory segments that their accesses touched.
  double usedSegmentBytes = 0, segmentBytes = 0;
  /// LDS cycles, and what they would be with no bank conflict.
  double ldsCycles = 0, idealLdsCycles = 0;
  uint64_t matrixFlops = 0, vectorFlops = 0;
  /// Each wave counts its own.
  uint64_t matrixInstructions = 0;
  /// What lanes and `wgmma` read from LDS.
  uint64_t ldsReadBytes = 0;

  void operator+=(const Statistics &other);
};

/// Watches the part of one launch that one host thread runs.
class Recorder {
public:
  explicit Recorder(const Kernel &kernel)
      : kernel(kernel), sites(kernel.sites.size()) {}

  void record(const Thread &thread, const Site &site, uint64_t address,
              bool isLds);

  /// A read by TMA, which has no pattern of lanes.
  void recordTensorRead(uint64_t address, uint64_t bytes);

  /// Adds up the recorders of a launch.
  static void addLaunch(std::span<Recorder> recorders, Statistics &total);

  uint64_t matrixFlops = 0, vectorFlops = 0;
  uint64_t matrixInstructions = 0, ldsReadBytes = 0;
  uint64_t finishedWorkgroups = 0;

private:
  static constexpr uint64_t kSectorBytes = 32, kSectorsPerPage = 1024;
  using Footprint = std::unordered_map<uint64_t, std::bitset<kSectorsPerPage>>;

  struct SiteRecord {
    uint64_t count = 0;
    bool isLds = false;
    /// The first addresses of each thread, in the first workgroup to come here.
    std::vector<std::vector<uint64_t>> samples;
    uint64_t sampledWorkgroup = 0;
  };

  void addPatterns(const Site &site, Statistics &total) const;

  const Kernel &kernel;
  std::vector<SiteRecord> sites;
  Footprint read, written;
  uint64_t tensorBytes = 0;
};

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_STATISTICS_H
