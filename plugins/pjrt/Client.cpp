#include "plugins/pjrt/Client.h"

#include "plugins/pjrt/ForeignCall.h"

#include <numeric>

namespace mlir::hlo::pjrt {
Device::Device(Client &client, std::shared_ptr<hlo_runtime::Device> device,
               std::shared_ptr<CodeProvider> codeProvider)
    : client(client), id(client.devices.size()),
      codeProvider(std::move(codeProvider)), stream(device) {
  kind = device->isHost() ? "cpu" : device->getInfo().name;
  label = "hlo:" + std::to_string(id);
  description = "HloDevice(id=" + std::to_string(id) +
                ", target=" + client.settings.compileOptions.target + ")";
  handleAttribute = createNamedValue("hlo_handle", NamedValue::Int64, 1);
  handleAttribute.int64_value = reinterpret_cast<int64_t>(this);
  for (auto [index, memory] : llvm::enumerate(memories)) {
    memory.device = this;
    memory.kindIndex = index;
    memory.allocator = index ? hlo_runtime::Device::getHost() : device;
    memory.description = label + ":" + memory.getKind().str();
  }
}

Memory *Device::findMemory(StringRef kind) {
  for (Memory &memory : memories)
    if (memory.getKind() == kind)
      return &memory;
  return nullptr;
}

void Client::addDevice(std::shared_ptr<hlo_runtime::Device> device,
                       std::shared_ptr<CodeProvider> codeProvider) {
  Device &added = *ownedDevices.emplace_back(std::make_unique<Device>(
      *this, std::move(device), std::move(codeProvider)));
  devices.push_back(&added);
  for (Memory &memory : added.memories)
    memories.push_back(&memory);
}

Expected<Device *> Client::findDevice(int64_t id) const {
  if (id < 0 || id >= std::ssize(devices))
    return createArgumentError("there is no device with id ", id,
                               "; the device count is ", devices.size());
  return devices[id];
}

/// Adds each GPU of the target, or `cpuDeviceCount` devices that share the CPU.
static Status addDevices(Client &client) {
  CompileOptions options = client.settings.compileOptions;
  options.symbols.push_back(getForeignCallSymbol());
  for (;; ++options.deviceIndex) {
    std::shared_ptr<hlo_runtime::Device> device;
    if (llvm::Error error = openDevice(options).moveInto(device)) {
      std::string message = toString(std::move(error));
      if (options.deviceIndex)
        return {};
      return createError(ErrorCode::FailedPrecondition,
                         "cannot open HLO_TARGET=", options.target, ": ",
                         message);
    }
    auto codeProvider = std::make_shared<CodeProvider>(options);
    for (int64_t copy = device->isHost() ? client.settings.cpuDeviceCount : 1;
         copy; --copy)
      client.addDevice(device, codeProvider);
    if (device->isHost() ||
        device->getInfo().kind == hlo_runtime::DeviceKind::Emulator)
      return {};
  }
}

Status handleCall(Client_Create_Args &args) {
  Expected<Settings> settings =
      Settings::read({args.create_options, args.num_options});
  if (!settings)
    return takeError(settings);
  auto client = std::make_unique<Client>();
  client->settings = std::move(*settings);
  if (Status status = addDevices(*client); !status)
    return status;

  // The version is a part of the keys of JAX's persistent cache. It must not
  // name the target: JAX looks in it for "cuda" and "rocm".
  client->version = "mlir-hlo-plugins " HLO_VERSION " (" +
                    client->settings.computeDigest("").substr(0, 16) + ")";
  args.client = client.release();
  return {};
}

void handleCall(Client_Destroy_Args &args) { delete args.client; }

/// `device` is the value of a device's attribute `hlo_handle`.
extern "C" void
hlo_pjrt_get_transfer_counts(const Device *device,
                             hlo_runtime::TransferCounts *counts) {
  *counts = device->stream.getDevice()->getTransferCounts();
}

void handleCall(Client_PlatformName_Args &args) {
  // JAX has donation, callbacks, DLPack, linear algebra and its persistent
  // cache only for the platforms that it knows by name.
  exportString("cpu", args.platform_name, args.platform_name_size);
}

void handleCall(Client_PlatformVersion_Args &args) {
  exportString(args.client->version, args.platform_version,
               args.platform_version_size);
}

void handleCall(Client_ProcessIndex_Args &args) { args.process_index = 0; }

void handleCall(Client_UpdateGlobalProcessInfo_Args &) {}

void handleCall(Client_Devices_Args &args) {
  args.devices = args.client->devices.data();
  args.num_devices = args.client->devices.size();
}

void handleCall(Client_AddressableDevices_Args &args) {
  args.addressable_devices = args.client->devices.data();
  args.num_addressable_devices = args.client->devices.size();
}

void handleCall(Client_AddressableMemories_Args &args) {
  args.addressable_memories = args.client->memories.data();
  args.num_addressable_memories = args.client->memories.size();
}

Status handleCall(Client_LookupDevice_Args &args) {
  return args.client->findDevice(args.id).transform(
      [&](Device *device) { args.device = device; });
}

Status handleCall(Client_LookupAddressableDevice_Args &args) {
  return args.client->findDevice(args.local_hardware_id)
      .transform([&](Device *device) { args.addressable_device = device; });
}

Status handleCall(Client_DefaultDeviceAssignment_Args &args) {
  int64_t count = int64_t(args.num_replicas) * args.num_partitions;
  if (count < 1 || std::cmp_greater(count, args.client->devices.size()) ||
      std::cmp_greater(count, args.default_assignment_size))
    return createArgumentError("cannot assign ", count,
                               " devices; the device count is ",
                               args.client->devices.size());
  std::iota(args.default_assignment, args.default_assignment + count, 0);
  return {};
}

void handleCall(Device_GetDescription_Args &args) {
  args.device_description = args.device;
}

void handleCall(Device_IsAddressable_Args &args) { args.is_addressable = true; }

void handleCall(Device_LocalHardwareId_Args &args) {
  args.local_hardware_id = args.device->id;
}

void handleCall(Device_AddressableMemories_Args &args) {
  args.num_memories = args.device->memories.size();
  args.memories =
      &args.device->client.memories[args.device->id * args.num_memories];
}

void handleCall(Device_DefaultMemory_Args &args) {
  args.memory = &args.device->getDefaultMemory();
}

Status handleCall(Device_MemoryStats_Args &args) {
  // The devices on the CPU share an allocator with each other and the host.
  if (args.device->isHost())
    return createError(ErrorCode::Unimplemented,
                       "only a GPU has memory statistics");
  // This marks the statistics that `args` does not declare as unset.
  size_t offset = offsetof(Device_MemoryStats_Args, bytes_in_use);
  std::memset(reinterpret_cast<char *>(&args) + offset, 0,
              args.struct_size - offset);
  hlo_runtime::MemoryStatistics statistics =
      args.device->stream.getDevice()->getMemoryStatistics();
  args.bytes_in_use = statistics.bytesInUse;
  args.peak_bytes_in_use = statistics.peakBytesInUse;
  args.peak_bytes_in_use_is_set = true;
  return {};
}

void handleCall(Device_GetAttributes_Args &args) {
  args.attributes = &args.device->handleAttribute;
  args.num_attributes = 1;
  args.device_attributes = nullptr;
  args.attributes_deleter = [](void *) {};
}

void handleCall(Device_CreateAsyncTrackingEvent_Args &args) {
  args.event = nullptr;
}

void handleCall(AsyncTrackingEvent_Destroy_Args &) {}

void handleCall(DeviceDescription_Id_Args &args) {
  args.id = args.device_description->id;
}

void handleCall(DeviceDescription_ProcessIndex_Args &args) {
  args.process_index = 0;
}

void handleCall(DeviceDescription_Attributes_Args &args) {
  args.attributes = nullptr;
  args.num_attributes = 0;
}

void handleCall(DeviceDescription_Kind_Args &args) {
  exportString(args.device_description->kind, args.device_kind,
               args.device_kind_size);
}

void handleCall(DeviceDescription_DebugString_Args &args) {
  exportString(args.device_description->label, args.debug_string,
               args.debug_string_size);
}

void handleCall(DeviceDescription_ToString_Args &args) {
  exportString(args.device_description->description, args.to_string,
               args.to_string_size);
}

void handleCall(Memory_Id_Args &args) {
  args.id = args.memory->device->id * std::size(kMemoryKinds) +
            args.memory->kindIndex;
}

void handleCall(Memory_Kind_Args &args) {
  exportString(args.memory->getKind(), args.kind, args.kind_size);
}

void handleCall(Memory_Kind_Id_Args &args) {
  args.kind_id = args.memory->kindIndex;
}

void handleCall(Memory_DebugString_Args &args) {
  exportString(args.memory->description, args.debug_string,
               args.debug_string_size);
}

void handleCall(Memory_ToString_Args &args) {
  exportString(args.memory->description, args.to_string, args.to_string_size);
}

void handleCall(Memory_AddressableByDevices_Args &args) {
  args.devices = &args.memory->device;
  args.num_devices = 1;
}
} // namespace mlir::hlo::pjrt
