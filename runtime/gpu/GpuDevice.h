// What all GPUs share: locking, the caching allocator and loaded kernels.

#ifndef HLO_RUNTIME_GPU_GPUDEVICE_H
#define HLO_RUNTIME_GPU_GPUDEVICE_H

#include "runtime/gpu/LaunchQueue.h"

#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace hlo_runtime {
class GpuDevice;

/// One object of a `gpu.binary`. Programs create it in a global constructor,
/// where a failure has no caller to go to. So a device loads it when it needs a
/// kernel, and then stays open until the module is destroyed.
class GpuModule {
public:
  explicit GpuModule(std::span<const char> object) : object(object) {}
  GpuModule(const GpuModule &) = delete;
  GpuModule &operator=(const GpuModule &) = delete;
  ~GpuModule();

  /// The vendor, as the object's format tells it.
  DeviceKind getDeviceKind() const;

private:
  friend class GpuDevice;

  std::span<const char> object;
  std::mutex mutex;
  std::vector<std::shared_ptr<GpuDevice>> devices;
};

class GpuDevice final : public Device {
public:
  explicit GpuDevice(std::unique_ptr<GpuBackend> backend);
  ~GpuDevice() override;

  /// It is not locked, so no call may be running on the device.
  GpuBackend &getBackend() { return *backend; }

  TransferCounts getTransferCounts() override;
  MemoryStatistics getMemoryStatistics() override;
  void resetPeakBytes() override;
  Status synchronize() override;
  void trimCache() override;
  Expected<Timestamp> recordTimestamp() override;
  Expected<double> getElapsedSeconds(const Timestamp &start,
                                     const Timestamp &end) override;

  Expected<void *> allocate(size_t bytes) override {
    return allocate(bytes, /*isHostShared=*/false, /*owner=*/0);
  }
  void deallocate(void *block) override { std::ignore = freeBlock(block); }
  Status copy(void *to, const void *from, size_t bytes, CopyKind kind) override;
  bool claimBlock(const void *block, CallId call) override;
  void freeBlocks(CallId call) override;
  void addForeignMemory(const void *address, size_t bytes) override;
  void removeForeignMemory(const void *address, size_t bytes) override;

  // For the entry points.

  /// The block is freed if the call `owner` fails.
  Expected<void *> allocate(size_t bytes, bool isHostShared, CallId owner);
  Status freeBlock(void *block);
  /// Copies between any two addresses. Those that the device does not know are
  /// the host's.
  Status copyByAddress(void *to, const void *from, size_t bytes);
  Expected<void *> getKernel(GpuModule &module, const char *name);
  /// See `LaunchQueue::add`.
  Status launch(const KernelLaunch &launch, const uint8_t *argumentSizes);
  Status shareHostMemory(void *address, size_t bytes);
  Status unshareHostMemory(void *address);
  Expected<TensorMap> encodeTensorMap(const TensorMapSpec &spec);

private:
  friend class GpuModule;

  struct Block {
    size_t bytes;
    bool isHostShared;
    CallId owner;
  };
  struct LoadedModule {
    void *handle;
    std::map<std::string, void *, std::less<>> kernels;
  };

  /// Runs `body` under the lock, and turns a `DeviceError` into an `Error`.
  template <typename Body>
  auto runLocked(Body body) -> Expected<decltype(body())>;
  bool isInherited() const;
  void unloadModule(const GpuModule &module);

  // These need the lock, and throw.
  void *allocateUncached(size_t bytes, bool isHostShared);
  void freeBlockLocked(void *address);
  void waitLocked();
  void trimCacheLocked();
  void copyLocked(void *to, const void *from, size_t bytes, CopyKind kind);
  bool containsRange(const void *address, size_t bytes) const;

  std::unique_ptr<GpuBackend> backend;
  std::unique_ptr<LaunchQueue> launchQueue;
  /// The forks between the first process and the one that opened the device.
  int forkDepth;
  std::mutex mutex;
  std::map<const GpuModule *, LoadedModule> modules;
  std::map<const char *, Block> blocks;
  std::multiset<std::pair<const char *, size_t>> foreignRanges;
  /// By size and then by address, so that equal calls get equal addresses and
  /// their graphs need no update.
  std::set<std::pair<size_t, void *>> freeList;
  size_t freeListBytes = 0;
  MemoryStatistics memoryStatistics;
  TransferCounts transferCounts;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_GPU_GPUDEVICE_H
