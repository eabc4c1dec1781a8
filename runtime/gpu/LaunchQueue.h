// Collects consecutive launches, and replays those that repeat as one graph.

#ifndef HLO_RUNTIME_GPU_LAUNCHQUEUE_H
#define HLO_RUNTIME_GPU_LAUNCHQUEUE_H

#include "runtime/gpu/Backend.h"

#include <map>
#include <string>
#include <thread>
#include <vector>

namespace hlo_runtime {

/// A batch is the launches between two other operations on the device. The
/// first time that a sequence of kernels occurs they are launched one by one.
/// From then on it is a graph, whose nodes are updated where their sizes or
/// arguments differ. The caller holds the device's lock.
class LaunchQueue {
public:
  explicit LaunchQueue(GpuBackend &backend);

  /// `argumentSizes` has the bytes of each argument. Without it the arguments
  /// cannot be copied, so the kernel is launched at once.
  void add(const KernelLaunch &launch, const uint8_t *argumentSizes);
  /// Submits the batch. A failure is kept for the thread that has added it.
  void flush();
  /// The host has waited for the device, so the next batch starts a sequence.
  void restartSequence() { batchIndex = 0; }
  /// Throws if a launch of this thread has failed since `clearFailure`.
  void checkFailure() const;
  void clearFailure() { failures.erase(std::this_thread::get_id()); }
  /// Graphs refer to kernels, so none may outlive a module.
  void clearGraphs() { graphs.clear(); }

private:
  struct RecordedLaunch {
    std::array<uint32_t, 3> grid, block;
    uint32_t dynamicSharedBytes;
    std::vector<uint64_t> words;
    /// For each argument, the index of its first word.
    std::vector<uint32_t> offsets;

    bool operator==(const RecordedLaunch &) const = default;
  };
  struct CachedGraph {
    std::unique_ptr<LaunchGraph> graph;
    std::vector<RecordedLaunch> launches;
    uint64_t lastUse = 0;
  };

  /// The result refers to `addresses`.
  KernelLaunch getLaunch(size_t index, std::vector<void *> &addresses);
  LaunchGraph *prepareGraph();
  void submit();

  GpuBackend &backend;
  bool usesGraphs;
  std::vector<void *> kernels;
  std::vector<RecordedLaunch> launches;
  std::thread::id owner;
  std::map<std::thread::id, std::string> failures;
  /// By the index of the batch and its kernels. A long loop has several batches
  /// of the same kernels, which would keep updating one graph.
  std::map<std::pair<unsigned, std::vector<void *>>, CachedGraph> graphs;
  unsigned batchIndex = 0;
  uint64_t useCount = 0;
};

} // namespace hlo_runtime

#endif // HLO_RUNTIME_GPU_LAUNCHQUEUE_H
