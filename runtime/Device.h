// The CPU, or one GPU: where buffers live and executables run.

#ifndef HLO_RUNTIME_DEVICE_H
#define HLO_RUNTIME_DEVICE_H

#include "runtime/Error.h"
#include "runtime/Guard.h"

#include <chrono>
#include <memory>

namespace hlo_runtime {
enum class DeviceKind { Cpu, Cuda, Hip, Vulkan, Emulator };

/// "cpu", "cuda", "hip", "vulkan" or "emulator".
const char *getKindName(DeviceKind kind);

struct DeviceInfo {
  DeviceKind kind = DeviceKind::Cpu;
  /// Among the machine's devices of this kind.
  int index = 0;
  /// The product's name.
  std::string name;
  /// Such as "sm_90" or "gfx942". Empty if the code does not depend on one.
  std::string chip;
};

/// The copies between the host's memory and a device's since it was opened,
/// those that compiled code makes included. The CPU has none.
struct TransferCounts {
  uint64_t copiesToDevice = 0, bytesToDevice = 0;
  uint64_t copiesToHost = 0, bytesToHost = 0;
};

/// The allocator's blocks that are in use, not counting its cache.
struct MemoryStatistics {
  uint64_t bytesInUse = 0, peakBytesInUse = 0;
};

enum class CopyKind { ToDevice, ToHost, OnDevice };

/// The time at which a device has finished the work that was submitted before
/// `Device::recordTimestamp`.
struct Timestamp {
  /// The driver's event, or null if `hostTime` holds the time.
  std::shared_ptr<void> driverEvent;
  std::chrono::steady_clock::time_point hostTime;
};

/// Thread-safe. Its buffers, its streams and the kernels that are loaded on it
/// keep it open.
class Device : public std::enable_shared_from_this<Device> {
public:
  static const std::shared_ptr<Device> &getHost();
  /// Loads the vendor's driver. While a device is open, this returns the same
  /// object. For the emulator, see `openDevice` in compiler/Target.h.
  static Expected<std::shared_ptr<Device>> open(DeviceKind kind, int index = 0);
  virtual ~Device() = default;

  const DeviceInfo &getInfo() const { return info; }
  bool isHost() const { return info.kind == DeviceKind::Cpu; }
  /// Such as "cuda:1".
  std::string getLabel() const;

  virtual TransferCounts getTransferCounts() { return {}; }
  virtual MemoryStatistics getMemoryStatistics() = 0;
  /// Sets `peakBytesInUse` to `bytesInUse`.
  virtual void resetPeakBytes() = 0;
  /// Waits for the kernels and copies that have been submitted.
  virtual Status synchronize() { return {}; }
  /// Returns the allocator's cached blocks to the system.
  virtual void trimCache() = 0;

  /// CUDA and HIP do not wait for the device here; the other GPUs do.
  virtual Expected<Timestamp> recordTimestamp();
  /// Waits for `end`.
  virtual Expected<double> getElapsedSeconds(const Timestamp &start,
                                             const Timestamp &end);

  // Raw memory, for `Buffer` and `Executable`.

  virtual Expected<void *> allocate(size_t bytes) = 0;
  virtual void deallocate(void *block) = 0;
  /// The host's side of the copy is complete when this returns.
  virtual Status copy(void *to, const void *from, size_t bytes,
                      CopyKind kind) = 0;
  /// Takes over `block`, if `call` has allocated it and still owns it.
  virtual bool claimBlock(const void *block, CallId call) = 0;
  /// Frees the blocks that `call` owns.
  virtual void freeBlocks(CallId call) = 0;
  /// Declares memory of this device that another allocator owns.
  virtual void addForeignMemory(const void *address, size_t bytes) {}
  virtual void removeForeignMemory(const void *address, size_t bytes) {}

protected:
  explicit Device(DeviceInfo info) : info(std::move(info)) {}

private:
  DeviceInfo info;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_DEVICE_H
