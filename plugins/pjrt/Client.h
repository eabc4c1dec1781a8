// The client, its devices and their memories.

#ifndef HLO_PLUGINS_PJRT_CLIENT_H
#define HLO_PLUGINS_PJRT_CLIENT_H

#include "compiler/CompilerPool.h"
#include "plugins/pjrt/Errors.h"
#include "plugins/pjrt/ExecutableCache.h"
#include "plugins/pjrt/Settings.h"

#include <array>

namespace mlir::hlo::pjrt {
/// The first is the default. The others are the host's memory.
inline constexpr StringLiteral kMemoryKinds[] = {"device", "pinned_host",
                                                 "unpinned_host"};

struct Memory {
  StringRef getKind() const { return kMemoryKinds[kindIndex]; }

  /// The ABI fixes this field, which may be null.
  const void *vtable = nullptr;
  Device *device = nullptr;
  int kindIndex = 0;
  /// Where its buffers are allocated.
  std::shared_ptr<hlo_runtime::Device> allocator;
  std::string description;
};

/// What the devices that run the same code share.
struct CodeProvider {
  explicit CodeProvider(const CompileOptions &options) : compilers(options) {}

  CompilerPool compilers;
  ExecutableCache cache;
};

/// Also serves as its own `PJRT_DeviceDescription`.
struct Device {
  Device(Client &client, std::shared_ptr<hlo_runtime::Device> device,
         std::shared_ptr<CodeProvider> codeProvider);

  bool isHost() const { return stream.getDevice()->isHost(); }
  Memory &getDefaultMemory() { return memories.front(); }
  /// Null if there is no such kind.
  Memory *findMemory(StringRef kind);

  Client &client;
  int id;
  std::string kind, label, description;
  NamedValue handleAttribute;
  std::array<Memory, std::size(kMemoryKinds)> memories;
  std::shared_ptr<CodeProvider> codeProvider;
  /// Last, so that its tasks finish before the rest is destroyed.
  hlo_runtime::Stream stream;
};

struct Client {
  void addDevice(std::shared_ptr<hlo_runtime::Device> device,
                 std::shared_ptr<CodeProvider> codeProvider);
  Expected<Device *> findDevice(int64_t id) const;

  Settings settings;
  std::string version;
  std::vector<std::unique_ptr<Device>> ownedDevices;
  std::vector<Device *> devices;
  /// By device, and then by kind.
  std::vector<Memory *> memories;
};
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_CLIENT_H
