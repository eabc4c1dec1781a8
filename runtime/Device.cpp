#include "runtime/Device.h"

#include "runtime/Locks.h"
#include "runtime/gpu/GpuDevice.h"

#include <map>

using namespace hlo_runtime;

const char *hlo_runtime::getKindName(DeviceKind kind) {
  constexpr const char *kNames[] = {"cpu", "cuda", "hip", "vulkan", "emulator"};
  return kNames[static_cast<int>(kind)];
}

std::string Device::getLabel() const {
  return getKindName(info.kind) + (":" + std::to_string(info.index));
}

void hlo_runtime::checkDeviceIndex(DeviceKind kind, int index, int count) {
  if (index < 0 || index >= count)
    throw DeviceError("there is no " + std::string(getKindName(kind)) +
                      " device with the index " + std::to_string(index) +
                      "; this machine has " + std::to_string(count));
}

static std::shared_ptr<Device> createDevice(DeviceKind kind, int index) {
  switch (kind) {
  case DeviceKind::Cpu:
    checkDeviceIndex(kind, index, 1);
    return Device::getHost();
  case DeviceKind::Cuda:
    return std::make_shared<GpuDevice>(openCudaBackend(index));
  case DeviceKind::Hip:
    return std::make_shared<GpuDevice>(openHipBackend(index));
  case DeviceKind::Vulkan:
    return std::make_shared<GpuDevice>(openVulkanBackend(index));
  case DeviceKind::Emulator:
    break;
  }
  throw DeviceError("the emulator is a part of the compiler's library");
}

Expected<std::shared_ptr<Device>> Device::open(DeviceKind kind, int index) {
  std::lock_guard lock(getMutex(LockId::Devices));
  static auto &openDevices =
      *new std::map<std::pair<DeviceKind, int>, std::weak_ptr<Device>>;
  if (auto entry = openDevices.find({kind, index}); entry != openDevices.end())
    if (std::shared_ptr<Device> device = entry->second.lock())
      return device;
  try {
    std::shared_ptr<Device> device = createDevice(kind, index);
    openDevices[{kind, index}] = device;
    return device;
  } catch (const DeviceError &error) {
    return createError(error.what());
  }
}

Expected<Timestamp> Device::recordTimestamp() {
  return synchronize().transform(
      [] { return Timestamp{nullptr, std::chrono::steady_clock::now()}; });
}

Expected<double> Device::getElapsedSeconds(const Timestamp &start,
                                           const Timestamp &end) {
  return std::chrono::duration<double>(end.hostTime - start.hostTime).count();
}
