#include "runtime/gpu/LaunchQueue.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

using namespace hlo_runtime;

/// A graph of fewer launches saves no time. The device is idle while the first
/// batch of a call is collected, which limits its size.
static constexpr size_t kMinGraphLaunches = 3, kMaxBatchLaunches = 256;
static constexpr unsigned kMaxBatchIndex = 64;
static constexpr size_t kMaxCachedGraphs = 256;

LaunchQueue::LaunchQueue(GpuBackend &backend) : backend(backend) {
  const char *setting = std::getenv("HLO_GPU_GRAPHS");
  usesGraphs = !setting || std::strcmp(setting, "0") != 0;
}

void LaunchQueue::checkFailure() const {
  if (auto entry = failures.find(std::this_thread::get_id());
      entry != failures.end())
    throw DeviceError(entry->second);
}

void LaunchQueue::add(const KernelLaunch &launch,
                      const uint8_t *argumentSizes) {
  bool isDeferred =
      usesGraphs && argumentSizes && backend.canBeGraphNode(launch);
  if (!isDeferred || owner != std::this_thread::get_id() ||
      launches.size() == kMaxBatchLaunches)
    flush();
  checkFailure();
  const auto &[grid, block, sharedBytes, arguments] = launch.launch;
  if (!isDeferred)
    return backend.launch(launch.kernel, launch.launch);

  RecordedLaunch recorded{grid, block, sharedBytes, {}, {}};
  recorded.words.reserve(arguments.size());
  recorded.offsets.reserve(arguments.size());
  for (void *argument : arguments) {
    size_t bytes = *argumentSizes++, offset = recorded.words.size();
    recorded.offsets.push_back(offset);
    recorded.words.resize(offset + (bytes + 7) / 8);
    std::memcpy(recorded.words.data() + offset, argument, bytes);
  }
  owner = std::this_thread::get_id();
  kernels.push_back(launch.kernel);
  launches.push_back(std::move(recorded));
}

KernelLaunch LaunchQueue::getLaunch(size_t index,
                                    std::vector<void *> &addresses) {
  RecordedLaunch &recorded = launches[index];
  addresses.clear();
  for (uint32_t offset : recorded.offsets)
    addresses.push_back(recorded.words.data() + offset);
  return {
      kernels[index],
      {recorded.grid, recorded.block, recorded.dynamicSharedBytes, addresses}};
}

/// Returns the graph that equals the batch, or null if the batch is new.
LaunchGraph *LaunchQueue::prepareGraph() {
  auto [entry, isNew] = graphs.try_emplace({batchIndex, kernels});
  batchIndex = std::min(batchIndex + 1, kMaxBatchIndex);
  CachedGraph &cached = entry->second;
  cached.lastUse = ++useCount;
  if (graphs.size() > kMaxCachedGraphs)
    graphs.erase(std::ranges::min_element(
        graphs, {}, [](const auto &other) { return other.second.lastUse; }));
  if (isNew)
    return nullptr;

  std::vector<void *> addresses;
  if (!cached.graph) {
    cached.graph = backend.createGraph();
    for (size_t index = 0; index < launches.size(); ++index)
      cached.graph->addNode(getLaunch(index, addresses));
    cached.graph->instantiate();
  } else {
    for (size_t index = 0; index < launches.size(); ++index)
      if (launches[index] != cached.launches[index])
        cached.graph->updateNode(index, getLaunch(index, addresses));
  }
  cached.launches = std::move(launches);
  return cached.graph.get();
}

void LaunchQueue::submit() {
  LaunchGraph *graph = nullptr;
  try {
    if (launches.size() >= kMinGraphLaunches)
      graph = prepareGraph();
  } catch (const DeviceError &) {
    // Nothing has run yet. A launch that is itself invalid fails again below.
    usesGraphs = false;
    clearGraphs();
  }
  if (graph)
    return graph->launch();
  std::vector<void *> addresses;
  for (size_t index = 0; index < launches.size(); ++index)
    backend.launch(kernels[index], getLaunch(index, addresses).launch);
}

void LaunchQueue::flush() {
  try {
    submit();
  } catch (const DeviceError &error) {
    failures.try_emplace(owner, error.what());
  }
  kernels.clear();
  launches.clear();
}
