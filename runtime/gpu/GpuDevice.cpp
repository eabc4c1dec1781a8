#include "runtime/gpu/GpuDevice.h"

#include <algorithm>
#include <cstring>
#include <pthread.h>
#include <string_view>
#include <utility>

using namespace hlo_runtime;

/// Freed blocks are kept up to this, or to the peak in use if that is more.
static constexpr uint64_t kMinCacheLimitBytes = uint64_t{256} << 20;

static int currentForkDepth = 0;

[[gnu::constructor]] static void registerDeviceForkHandler() {
  pthread_atfork(nullptr, nullptr, [] { ++currentForkDepth; });
}

GpuModule::~GpuModule() {
  for (const std::shared_ptr<GpuDevice> &device : devices)
    device->unloadModule(*this);
}

DeviceKind GpuModule::getDeviceKind() const {
  std::string_view bytes(object.data(), object.size());
  constexpr size_t kElfMachineOffset = 18;
  constexpr char kElfMachineAmdGpu = '\xe0';
  if (bytes.starts_with("\x03\x02\x23\x07"))
    return DeviceKind::Vulkan;
  if (bytes.starts_with("__CLANG_OFFLOAD_BUNDLE__") ||
      (bytes.starts_with("\177ELF") && bytes.size() > kElfMachineOffset &&
       bytes[kElfMachineOffset] == kElfMachineAmdGpu))
    return DeviceKind::Hip;
  return DeviceKind::Cuda;
}

/// A driver's threads and mappings do not survive a fork.
bool GpuDevice::isInherited() const { return forkDepth != currentForkDepth; }

template <typename Body>
auto GpuDevice::runLocked(Body body) -> Expected<decltype(body())> {
  if (isInherited())
    return createError("a forked child cannot use the GPU that its parent has "
                       "opened; fork before the first call, or start a new "
                       "process");
  try {
    std::lock_guard lock(mutex);
    return Status().transform(body);
  } catch (const DeviceError &error) {
    return createError(error.what());
  }
}

GpuDevice::GpuDevice(std::unique_ptr<GpuBackend> backend)
    : Device(backend->getInfo()), backend(std::move(backend)),
      launchQueue(std::make_unique<LaunchQueue>(*this->backend)),
      forkDepth(currentForkDepth) {}

// Here and in the other clean-ups, an error has no caller to go to. At exit the
// driver may be gone already.
GpuDevice::~GpuDevice() {
  std::ignore = runLocked([&] {
    while (!blocks.empty())
      freeBlockLocked(const_cast<char *>(blocks.begin()->first));
    trimCacheLocked();
  });
  if (!isInherited())
    return;
  std::ignore = launchQueue.release();
  std::ignore = backend.release();
}

TransferCounts GpuDevice::getTransferCounts() {
  return runLocked([&] { return transferCounts; }).value_or(TransferCounts());
}

MemoryStatistics GpuDevice::getMemoryStatistics() {
  return runLocked([&] { return memoryStatistics; })
      .value_or(MemoryStatistics());
}

void GpuDevice::resetPeakBytes() {
  std::ignore = runLocked(
      [&] { memoryStatistics.peakBytesInUse = memoryStatistics.bytesInUse; });
}

void GpuDevice::waitLocked() {
  launchQueue->flush();
  launchQueue->restartSequence();
  backend->synchronize();
}

/// Each call ends here, so the failure of a launch reaches no later call.
Status GpuDevice::synchronize() {
  Status status = runLocked([&] {
    waitLocked();
    launchQueue->checkFailure();
  });
  if (!status)
    std::ignore = runLocked([&] { launchQueue->clearFailure(); });
  return status;
}

Expected<Timestamp> GpuDevice::recordTimestamp() {
  return runLocked([&] {
           launchQueue->flush();
           return backend->recordEvent();
         })
      .and_then([&](void *event) -> Expected<Timestamp> {
        if (!event)
          return Device::recordTimestamp();
        auto destroyEvent = [this, owner = shared_from_this()](void *event) {
          std::ignore = runLocked([&] { backend->destroyEvent(event); });
        };
        return Timestamp{{event, destroyEvent}, {}};
      });
}

Expected<double> GpuDevice::getElapsedSeconds(const Timestamp &start,
                                              const Timestamp &end) {
  if (!start.driverEvent)
    return Device::getElapsedSeconds(start, end);
  return runLocked([&] {
    return 1e-3 * backend->getElapsedMilliseconds(start.driverEvent.get(),
                                                  end.driverEvent.get());
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// The hardware queue runs in order, so a freed block may be reused while
/// kernels that use it are pending.
Expected<void *> GpuDevice::allocate(size_t bytes, bool isHostShared,
                                     CallId owner) {
  return runLocked([&] {
    bytes = std::max<size_t>(bytes, 1);
    // The emulator checks each access against the size of its allocation.
    size_t maxWaste = getInfo().kind == DeviceKind::Emulator ? 0 : bytes / 8;
    void *address;
    if (auto entry = freeList.lower_bound({bytes, nullptr});
        !isHostShared && entry != freeList.end() &&
        entry->first - bytes <= maxWaste) {
      std::tie(bytes, address) = *entry;
      freeListBytes -= bytes;
      freeList.erase(entry);
    } else {
      address = allocateUncached(bytes, isHostShared);
    }
    blocks[static_cast<char *>(address)] = {bytes, isHostShared, owner};
    auto &[bytesInUse, peakBytesInUse] = memoryStatistics;
    peakBytesInUse = std::max(peakBytesInUse, bytesInUse += bytes);
    return address;
  });
}

void *GpuDevice::allocateUncached(size_t bytes, bool isHostShared) {
  if (freeListBytes >
      std::max(kMinCacheLimitBytes, memoryStatistics.peakBytesInUse))
    trimCacheLocked();
  try {
    return backend->allocate(bytes, isHostShared);
  } catch (const DeviceError &) {
    if (freeList.empty())
      throw;
    trimCacheLocked();
    return backend->allocate(bytes, isHostShared);
  }
}

Status GpuDevice::freeBlock(void *block) {
  return runLocked([&] { freeBlockLocked(block); });
}

void GpuDevice::freeBlockLocked(void *address) {
  auto entry = blocks.extract(static_cast<char *>(address));
  if (!entry)
    throw DeviceError("freed an address that is not a device buffer");
  const Block &block = entry.mapped();
  memoryStatistics.bytesInUse -= block.bytes;
  if (block.isHostShared) {
    waitLocked();
    return backend->release(address);
  }
  freeList.emplace(block.bytes, address);
  freeListBytes += block.bytes;
}

void GpuDevice::trimCache() {
  std::ignore = runLocked([&] { trimCacheLocked(); });
}

void GpuDevice::trimCacheLocked() {
  if (!freeList.empty())
    waitLocked();
  freeListBytes = 0;
  for (auto [bytes, address] : std::exchange(freeList, {}))
    backend->release(address);
}

bool GpuDevice::claimBlock(const void *block, CallId call) {
  return runLocked([&] {
           auto entry = blocks.find(static_cast<const char *>(block));
           if (entry == blocks.end() || entry->second.owner != call)
             return false;
           entry->second.owner = 0;
           return true;
         })
      .value_or(false);
}

void GpuDevice::freeBlocks(CallId call) {
  std::ignore = runLocked([&] {
    for (auto entry = blocks.begin(); entry != blocks.end();)
      if (auto [address, block] = *entry++; block.owner == call)
        freeBlockLocked(const_cast<char *>(address));
  });
}

void GpuDevice::addForeignMemory(const void *address, size_t bytes) {
  std::ignore = runLocked([&] {
    foreignRanges.emplace(static_cast<const char *>(address), bytes);
  });
}

void GpuDevice::removeForeignMemory(const void *address, size_t bytes) {
  std::ignore = runLocked([&] {
    foreignRanges.extract({static_cast<const char *>(address), bytes});
  });
}

Status GpuDevice::shareHostMemory(void *address, size_t bytes) {
  return runLocked([&] { backend->shareHostMemory(address, bytes); });
}

Expected<TensorMap> GpuDevice::encodeTensorMap(const TensorMapSpec &spec) {
  return runLocked([&] { return backend->encodeTensorMap(spec); });
}

Status GpuDevice::unshareHostMemory(void *address) {
  return runLocked([&] {
    waitLocked();
    backend->unshareHostMemory(address);
  });
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

Status GpuDevice::copy(void *to, const void *from, size_t bytes,
                       CopyKind kind) {
  return runLocked([&] { copyLocked(to, from, bytes, kind); });
}

void GpuDevice::copyLocked(void *to, const void *from, size_t bytes,
                           CopyKind kind) {
  if (bytes == 0)
    return;
  launchQueue->flush();
  launchQueue->checkFailure();
  backend->copy(to, from, bytes, kind);
  if (kind == CopyKind::ToDevice) {
    ++transferCounts.copiesToDevice;
    transferCounts.bytesToDevice += bytes;
  } else if (kind == CopyKind::ToHost) {
    launchQueue->restartSequence();
    ++transferCounts.copiesToHost;
    transferCounts.bytesToHost += bytes;
  }
}

bool GpuDevice::containsRange(const void *address, size_t bytes) const {
  const char *begin = static_cast<const char *>(address);
  if (auto next = blocks.upper_bound(begin); next != blocks.begin()) {
    const auto &[base, block] = *std::prev(next);
    size_t offset = begin - base;
    if (offset < block.bytes && bytes > block.bytes - offset)
      throw DeviceError("a copy of " + std::to_string(bytes) +
                        " bytes at offset " + std::to_string(offset) +
                        " is out of bounds of a device buffer of " +
                        std::to_string(block.bytes));
    if (offset < block.bytes)
      return true;
  }
  // These may overlap one another.
  return std::any_of(
      foreignRanges.begin(), foreignRanges.upper_bound({begin, SIZE_MAX}),
      [&](const auto &range) {
        return static_cast<size_t>(begin - range.first) < range.second;
      });
}

Status GpuDevice::copyByAddress(void *to, const void *from, size_t bytes) {
  return runLocked([&] {
    if (bytes == 0)
      return;
    bool isToDevice = containsRange(to, bytes);
    bool isFromDevice = containsRange(from, bytes);
    if (isToDevice || isFromDevice)
      return copyLocked(to, from, bytes,
                        !isToDevice    ? CopyKind::ToHost
                        : isFromDevice ? CopyKind::OnDevice
                                       : CopyKind::ToDevice);
    waitLocked();
    launchQueue->checkFailure();
    std::memmove(to, from, bytes);
  });
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

Expected<void *> GpuDevice::getKernel(GpuModule &module, const char *name) {
  return runLocked([&] {
    auto entry = modules.find(&module);
    if (entry == modules.end()) {
      void *handle = backend->loadModule(module.object);
      entry = modules.emplace(&module, LoadedModule{handle, {}}).first;
      std::lock_guard lock(module.mutex);
      module.devices.push_back(
          std::static_pointer_cast<GpuDevice>(shared_from_this()));
    }
    auto &[handle, kernels] = entry->second;
    if (auto kernel = kernels.find(std::string_view(name));
        kernel != kernels.end())
      return kernel->second;
    void *kernel = backend->getKernel(handle, name);
    return kernels[name] = kernel;
  });
}

void GpuDevice::unloadModule(const GpuModule &module) {
  std::ignore = runLocked([&] {
    launchQueue->flush();
    launchQueue->clearGraphs();
    backend->unloadModule(modules.extract(&module).mapped().handle);
  });
}

Status GpuDevice::launch(const KernelLaunch &launch,
                         const uint8_t *argumentSizes) {
  return runLocked([&] { launchQueue->add(launch, argumentSizes); });
}
