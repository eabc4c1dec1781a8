// The CPU as a `Device`.

#include "runtime/cpu/Allocator.h"
#include "runtime/cpu/Caches.h"

#include <cstring>

using namespace hlo_runtime;

namespace {
class HostDevice final : public Device {
public:
  HostDevice() : Device({DeviceKind::Cpu, 0, "cpu", ""}) {}

  MemoryStatistics getMemoryStatistics() override {
    return getHostMemoryStatistics();
  }
  void resetPeakBytes() override { hlo_take_peak_bytes(); }
  void trimCache() override { freeCachedBlocks(); }

  Expected<void *> allocate(size_t bytes) override {
    if (void *block = allocateHostBlock(bytes, /*owner=*/0))
      return block;
    return createError("out of memory: cannot allocate " +
                       std::to_string(bytes) + " bytes");
  }
  void deallocate(void *block) override { hlo_free(block); }

  Status copy(void *to, const void *from, size_t bytes, CopyKind) override {
    if (bytes)
      std::memmove(to, from, bytes);
    return {};
  }

  bool claimBlock(const void *block, CallId call) override {
    return claimHostBlock(block, call);
  }
  void freeBlocks(CallId call) override { freeHostBlocks(call); }
};
} // namespace

/// Never destroyed, since other threads may still call during `exit`.
static const auto &hostDevice = *new std::shared_ptr<Device>(new HostDevice);

const std::shared_ptr<Device> &Device::getHost() { return hostDevice; }
