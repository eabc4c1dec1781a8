#include "emulator/Statistics.h"

#include <algorithm>
#include <set>

using namespace mlir::hlo::emulator;

static constexpr size_t kSamplesPerThread = 8;
static constexpr uint64_t kSegmentBytes = 64, kBankBytes = 4;

void Statistics::operator+=(const Statistics &other) {
  launches += other.launches;
  requestedBytes += other.requestedBytes;
  readBytes += other.readBytes;
  writtenBytes += other.writtenBytes;
  usedSegmentBytes += other.usedSegmentBytes;
  segmentBytes += other.segmentBytes;
  ldsCycles += other.ldsCycles;
  idealLdsCycles += other.idealLdsCycles;
  matrixFlops += other.matrixFlops;
  vectorFlops += other.vectorFlops;
  matrixInstructions += other.matrixInstructions;
  ldsReadBytes += other.ldsReadBytes;
}

void Recorder::record(const Thread &thread, const Site &site, uint64_t address,
                      bool isLds) {
  SiteRecord &record = sites[site.number];
  if (record.count++ == 0) {
    record.isLds = isLds;
    record.sampledWorkgroup = finishedWorkgroups;
  }
  if (record.sampledWorkgroup == finishedWorkgroups) {
    if (record.samples.size() <= thread.index)
      record.samples.resize(thread.index + 1);
    if (record.samples[thread.index].size() < kSamplesPerThread)
      record.samples[thread.index].push_back(address);
  }
  if (isLds) {
    ldsReadBytes += site.kind == Site::Load ? site.bytes : 0;
    return;
  }
  for (uint64_t sector = address / kSectorBytes;
       sector * kSectorBytes < address + site.bytes; ++sector) {
    if (site.kind != Site::Store)
      read[sector / kSectorsPerPage].set(sector % kSectorsPerPage);
    if (site.kind != Site::Load)
      written[sector / kSectorsPerPage].set(sector % kSectorsPerPage);
  }
}

void Recorder::recordTensorRead(uint64_t address, uint64_t bytes) {
  tensorBytes += bytes;
  uint64_t sector = address / kSectorBytes;
  if (bytes != 0)
    read[sector / kSectorsPerPage].set(sector % kSectorsPerPage);
}

/// The distinct blocks of `unit` bytes that accesses of `bytes` each touch.
static std::set<uint64_t> getBlocks(std::span<const uint64_t> addresses,
                                    uint64_t bytes, uint64_t unit) {
  std::set<uint64_t> blocks;
  for (uint64_t address : addresses)
    for (uint64_t block = address / unit; block * unit < address + bytes;
         ++block)
      blocks.insert(block);
  return blocks;
}

/// The LDS serves as many lanes at once as fill its banks. A bank gives one
/// word a cycle, to any number of lanes.
static void addBankCycles(std::span<const uint64_t> addresses, uint64_t bytes,
                          uint64_t banks, Statistics &sample) {
  size_t step =
      std::max<size_t>(banks * kBankBytes / std::max(bytes, kBankBytes), 1);
  for (size_t first = 0; first < addresses.size(); first += step) {
    std::vector<int> load(banks);
    for (uint64_t word : getBlocks(
             addresses.subspan(first, std::min(step, addresses.size() - first)),
             bytes, kBankBytes))
      ++load[word % banks];
    sample.ldsCycles += *std::max_element(load.begin(), load.end());
    sample.idealLdsCycles += 1;
  }
}

/// Takes each lane's n-th access at `site` for one instruction of its wave, and
/// scales the samples up to all accesses.
void Recorder::addPatterns(const Site &site, Statistics &total) const {
  const SiteRecord &record = sites[site.number];
  Statistics sample;
  size_t sampled = 0;
  for (size_t first = 0; first < record.samples.size();
       first += kernel.waveSize) {
    size_t end = std::min(first + kernel.waveSize, record.samples.size());
    for (size_t n = 0; n < kSamplesPerThread; ++n) {
      std::vector<uint64_t> addresses;
      for (size_t thread = first; thread < end; ++thread)
        if (n < record.samples[thread].size())
          addresses.push_back(record.samples[thread][n]);
      sampled += addresses.size();
      if (record.isLds) {
        addBankCycles(addresses, site.bytes, kernel.ldsBanks, sample);
        continue;
      }
      // Lanes that read one address use it once each: a broadcast is not waste.
      uint64_t touched =
          getBlocks(addresses, site.bytes, kSegmentBytes).size() *
          kSegmentBytes;
      sample.segmentBytes += touched;
      sample.usedSegmentBytes +=
          std::min<uint64_t>(touched, addresses.size() * site.bytes);
    }
  }
  if (sampled == 0)
    return;
  double scale = double(record.count) / sampled;
  total.usedSegmentBytes += sample.usedSegmentBytes * scale;
  total.segmentBytes += sample.segmentBytes * scale;
  total.ldsCycles += sample.ldsCycles * scale;
  total.idealLdsCycles += sample.idealLdsCycles * scale;
  if (!record.isLds)
    total.requestedBytes += record.count * site.bytes;
}

void Recorder::addLaunch(std::span<Recorder> recorders, Statistics &total) {
  auto countBytes = [&](Footprint Recorder::*footprint) {
    Footprint all;
    for (const Recorder &recorder : recorders)
      for (const auto &[page, sectors] : recorder.*footprint)
        all[page] |= sectors;
    uint64_t bytes = 0;
    for (const auto &[page, sectors] : all)
      bytes += sectors.count() * kSectorBytes;
    return bytes;
  };
  total.readBytes += countBytes(&Recorder::read);
  total.writtenBytes += countBytes(&Recorder::written);
  for (const Recorder &recorder : recorders) {
    total.matrixFlops += recorder.matrixFlops;
    total.vectorFlops += recorder.vectorFlops;
    total.matrixInstructions += recorder.matrixInstructions;
    total.ldsReadBytes += recorder.ldsReadBytes;
    total.requestedBytes += recorder.tensorBytes;
    for (const Site &site : recorder.kernel.sites)
      recorder.addPatterns(site, total);
  }
}
