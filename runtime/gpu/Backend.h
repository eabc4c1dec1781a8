// What the runtime needs from a GPU. Each vendor implements it in one file.

#ifndef HLO_RUNTIME_GPU_BACKEND_H
#define HLO_RUNTIME_GPU_BACKEND_H

#include "runtime/Device.h"
#include "runtime/gpu/TensorMap.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

namespace hlo_runtime {

/// Thrown by a back end. `GpuDevice` turns it into an `Error`.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Launch {
  /// Workgroups in the grid, and threads in a workgroup. None is zero.
  std::array<uint32_t, 3> grid, block;
  uint32_t dynamicSharedBytes;
  /// The address of each argument's value.
  std::span<void *> arguments;
};

struct KernelLaunch {
  void *kernel;
  Launch launch;
};

/// Launches that run one after another, and are submitted by one driver call.
/// Each function copies the arguments that it is given.
class LaunchGraph {
public:
  virtual ~LaunchGraph() = default;

  virtual void addNode(const KernelLaunch &launch) = 0;
  /// Comes after the last `addNode`, and before the functions below.
  virtual void instantiate() = 0;
  /// Does not affect earlier launches of the graph. The kernel is the same.
  virtual void updateNode(size_t index, const KernelLaunch &launch) = 0;
  virtual void launch() = 0;
};

/// One GPU with one queue: launches and copies take effect in the order of the
/// calls. `GpuDevice` makes one call at a time, from any thread. A call leaves
/// the thread's current device or context as it was.
class GpuBackend {
public:
  virtual ~GpuBackend() = default;

  virtual DeviceInfo getInfo() = 0;

  /// Loads one object of a `gpu.binary`. The bytes outlive the module.
  virtual void *loadModule(std::span<const char> object) = 0;
  virtual void unloadModule(void *module) = 0;
  virtual void *getKernel(void *module, const char *name) = 0;
  /// May return before the kernel has run.
  virtual void launch(void *kernel, const Launch &launch) = 0;
  virtual bool canBeGraphNode(const KernelLaunch &launch) { return false; }
  virtual std::unique_ptr<LaunchGraph> createGraph() { return nullptr; }

  /// Returns an address aligned to 256 bytes. `bytes` is not zero. The host may
  /// use the address itself only if it is `hostShared`.
  virtual void *allocate(size_t bytes, bool hostShared) = 0;
  virtual void release(void *address) = 0;
  /// The host's side of the copy is done with when this returns.
  virtual void copy(void *to, const void *from, size_t bytes,
                    CopyKind kind) = 0;
  /// Waits for the queue to drain, and reports a kernel that failed.
  virtual void synchronize() = 0;

  /// Returns a timing event after the submitted work, or null if there are
  /// none.
  virtual void *recordEvent() { return nullptr; }
  virtual void destroyEvent(void *event) {}
  /// Waits for `end`.
  virtual float getElapsedMilliseconds(void *start, void *end) { return 0; }

  /// Lets kernels use host memory at its own address (`gpu.host_register`).
  virtual void shareHostMemory(void *address, size_t bytes) {
    throw DeviceError("this device cannot use host memory; copy it to a "
                      "buffer from gpu.alloc");
  }
  virtual void unshareHostMemory(void *address) {}

  /// No extent of `spec` is zero.
  virtual TensorMap encodeTensorMap(const TensorMapSpec &spec) {
    throw DeviceError("this device has no TMA; compile for its own chip");
  }
};

/// Throws unless `index` is one of the `count` devices of `kind`.
void checkDeviceIndex(DeviceKind kind, int index, int count);

/// Each opens the vendor's driver, which is not linked, and one of its GPUs.
std::unique_ptr<GpuBackend> openHipBackend(int index);
std::unique_ptr<GpuBackend> openCudaBackend(int index);
std::unique_ptr<GpuBackend> openVulkanBackend(int index);

} // namespace hlo_runtime

#endif // HLO_RUNTIME_GPU_BACKEND_H
