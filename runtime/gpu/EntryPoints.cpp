#include "runtime/gpu/EntryPoints.h"

#include "runtime/Invocation.h"
#include "runtime/Locks.h"
#include "runtime/gpu/GpuDevice.h"

#include <cstring>
#include <utility>

using namespace hlo_runtime;

namespace {
/// For code that runs outside an `Executable`, as under mlir-runner.
struct Fallback {
  int moduleCount = 0;
  /// That of the last module.
  DeviceKind kind = DeviceKind::Cuda;
  std::map<std::pair<DeviceKind, int>, std::shared_ptr<Device>> devices;
  /// The last holds the device globals. Each unload starts a new one, since the
  /// next program may have other globals at the same addresses.
  std::list<Code> codes;
};
} // namespace

/// Under `LockId::Modules`. Never destroyed: programs unload their modules from
/// global destructors.
static Fallback &fallback = *new Fallback;
static thread_local int defaultDeviceIndex = 0;
static thread_local const uint8_t *nextArgumentSizes = nullptr;

int hlo_runtime::getDefaultDeviceIndex() { return defaultDeviceIndex; }

static Expected<Device *> getFallbackDevice() {
  std::lock_guard lock(getMutex(LockId::Modules));
  std::pair key(fallback.kind, defaultDeviceIndex);
  if (auto entry = fallback.devices.find(key); entry != fallback.devices.end())
    return entry->second.get();
  if (fallback.moduleCount == 0)
    return createError("the program has no kernel to tell which GPU it is for; "
                       "compile it again, or for the CPU");
  return Device::open(key.first, key.second)
      .transform([&](std::shared_ptr<Device> device) {
        return (fallback.devices[key] = std::move(device)).get();
      });
}

static Code &getCurrentCode() {
  if (const Invocation *invocation = Invocation::getCurrent())
    return invocation->getCode();
  std::lock_guard lock(getMutex(LockId::Modules));
  return fallback.codes.empty() ? fallback.codes.emplace_back()
                                : fallback.codes.back();
}

/// Returns the value of `body(device)`, or hands its error to `hlo_fail`.
template <typename Body>
static auto runOnCurrentDevice(Body body) {
  const char *failure;
  {
    // `hlo_fail` would skip the destructors.
    Stream *stream = Stream::getCurrent();
    auto result =
        (stream && !stream->getDevice()->isHost() ? stream->getDevice().get()
                                                  : getFallbackDevice())
            .and_then([&](Device *device) {
              return body(static_cast<GpuDevice &>(*device));
            });
    if (result)
      return *result;
    failure = storeFailure(result.error().message.c_str());
  }
  nextArgumentSizes = nullptr;
  hlo_fail(failure);
}

template <typename T>
static void fillMemory(void *to, T value, size_t count) {
  runOnCurrentDevice([&](GpuDevice &device) {
    std::vector<T> values(count, value);
    return device.copyByAddress(to, values.data(), count * sizeof(T));
  });
}

void *mgpuModuleLoad(void *object, size_t bytes) {
  auto *module = new GpuModule({static_cast<char *>(object), bytes});
  std::lock_guard lock(getMutex(LockId::Modules));
  ++fallback.moduleCount;
  fallback.kind = module->getDeviceKind();
  return module;
}

void *mgpuModuleLoadJIT(void *text, int optLevel) {
  return mgpuModuleLoad(text, std::strlen(static_cast<char *>(text)) + 1);
}

void mgpuModuleUnload(void *module) {
  delete static_cast<GpuModule *>(module);
  std::lock_guard lock(getMutex(LockId::Modules));
  if (--fallback.moduleCount == 0) {
    fallback.codes.clear();
    for (auto &[key, device] : fallback.devices)
      device->trimCache();
  } else if (!fallback.codes.empty()) {
    fallback.codes.emplace_back();
  }
}

void *mgpuModuleGetFunction(void *module, const char *name) {
  return runOnCurrentDevice([&](GpuDevice &device) {
    return device.getKernel(*static_cast<GpuModule *>(module), name);
  });
}

void mgpuLaunchKernel(void *kernel, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, void *stream,
                      void **arguments, void **extra, size_t numArguments) {
  const uint8_t *argumentSizes = std::exchange(nextArgumentSizes, nullptr);
  for (intptr_t size : {gridX, gridY, gridZ, blockX, blockY, blockZ}) {
    if (size == 0)
      return;
    if (size < 0 || size > UINT32_MAX)
      hlo_failf("cannot launch with a grid or block size of %ld", size);
  }
  auto narrow = [](intptr_t size) { return static_cast<uint32_t>(size); };
  runOnCurrentDevice([&](GpuDevice &device) {
    return device.launch({kernel,
                          {{narrow(gridX), narrow(gridY), narrow(gridZ)},
                           {narrow(blockX), narrow(blockY), narrow(blockZ)},
                           narrow(sharedBytes),
                           {arguments, numArguments}}},
                         argumentSizes);
  });
}

void hlo_gpu_set_argument_sizes(const uint8_t *sizes) {
  nextArgumentSizes = sizes;
}

void *mgpuMemAlloc(uint64_t bytes, void *stream, bool hostShared) {
  return runOnCurrentDevice([&](GpuDevice &device) {
    return device.allocate(bytes, hostShared, getCurrentCall());
  });
}

void mgpuMemFree(void *address, void *stream) {
  if (address)
    runOnCurrentDevice(
        [&](GpuDevice &device) { return device.freeBlock(address); });
}

void mgpuMemcpy(void *to, const void *from, size_t bytes, void *stream) {
  runOnCurrentDevice(
      [&](GpuDevice &device) { return device.copyByAddress(to, from, bytes); });
}

void mgpuMemset16(void *to, uint16_t value, size_t count, void *stream) {
  fillMemory(to, value, count);
}

void mgpuMemset32(void *to, uint32_t value, size_t count, void *stream) {
  fillMemory(to, value, count);
}

void mgpuMemHostRegister(void *address, uint64_t bytes) {
  runOnCurrentDevice([&](GpuDevice &device) {
    return device.shareHostMemory(address, bytes);
  });
}

void mgpuMemHostUnregister(void *address) {
  runOnCurrentDevice(
      [&](GpuDevice &device) { return device.unshareHostMemory(address); });
}

void mgpuMemHostRegisterMemRef(int64_t rank, void *descriptor,
                               int64_t elementBytes) {
  auto *header = static_cast<MemRefHeader *>(descriptor);
  auto *sizes = reinterpret_cast<int64_t *>(header + 1);
  int64_t span = 1;
  for (int64_t i = 0; i < rank; ++i) {
    if (sizes[i] == 0)
      return;
    span += (sizes[i] - 1) * sizes[rank + i];
  }
  mgpuMemHostRegister(header->aligned + header->offset * elementBytes,
                      span * elementBytes);
}

void mgpuMemHostUnregisterMemRef(int64_t rank, void *descriptor,
                                 int64_t elementBytes) {
  auto *header = static_cast<MemRefHeader *>(descriptor);
  mgpuMemHostUnregister(header->aligned + header->offset * elementBytes);
}

void *mgpuStreamCreate() { return &fallback; }

void mgpuStreamDestroy(void *stream) {}

void mgpuStreamSynchronize(void *stream) {
  runOnCurrentDevice([](GpuDevice &device) { return device.synchronize(); });
}

void mgpuStreamWaitEvent(void *stream, void *event) {}

void *mgpuEventCreate() { return &fallback; }

void mgpuEventDestroy(void *event) {}

void mgpuEventRecord(void *event, void *stream) {}

void mgpuEventSynchronize(void *event) { mgpuStreamSynchronize(nullptr); }

void mgpuSetDefaultDevice(int32_t index) { defaultDeviceIndex = index; }

void hlo_encode_tensor_map(TensorMap *map, const TensorMapSpec *spec) {
  *map = {};
  for (const auto &dimension : std::span(spec->dimensions).first(spec->rank)) {
    // No kernel copies from an empty array, and the driver refuses one.
    if (dimension.extent == 0)
      return;
    if (dimension.extent > INT32_MAX)
      hlo_failf("an operand has an extent of %lu, but the limit of TMA is %d; "
                "give it the schedule {tensor_copies = false}",
                dimension.extent, INT32_MAX);
  }
  *map = runOnCurrentDevice(
      [&](GpuDevice &device) { return device.encodeTensorMap(*spec); });
}

void *hlo_gpu_constant(void *data, size_t bytes) {
  return runOnCurrentDevice([&](GpuDevice &device) {
    return getCurrentCode().getDeviceGlobal(device, data, bytes);
  });
}
