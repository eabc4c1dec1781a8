// AMD GPUs, through HIP. Everything goes to the null stream, which is in order.

#include "runtime/gpu/Driver.h"

#include <algorithm>
#include <map>
#include <vector>

using namespace hlo_runtime;

// From hip_runtime_api.h and driver_types.h.
static constexpr int kErrorNoDevice = 100, kErrorInvalidImage = 200,
                     kErrorNoBinaryForGpu = 209;
static constexpr int kHostToDevice = 1, kDeviceToHost = 2, kDeviceToDevice = 3;
static constexpr unsigned kMemAttachGlobal = 1, kHostRegisterMapped = 2;

/// From HIP 6.0 on, a graph's node is known to take a module's kernel.
static constexpr int kMinGraphVersion = 60000000;

/// A trap makes HIP abort the process. A module with assertions has this i32,
/// and unless it is 0 a failed one sets it to 2 and does not trap.
static constexpr const char *kAssertionFlagName = "hlo_assertion_flag";
static constexpr int32_t kMonitored = 1;

static const char *describe(Driver &hip, int status) {
  return hip.callUnchecked<const char *>("hipGetErrorName", status);
}

namespace {
/// `hipKernelNodeParams`.
struct HipKernelNodeParameters {
  std::array<uint32_t, 3> block;
  void **extra;
  void *function;
  std::array<uint32_t, 3> grid;
  void **arguments;
  uint32_t dynamicSharedBytes;
};

/// Makes a device current on this thread, and then restores the caller's.
class DeviceScope {
public:
  DeviceScope(Driver &hip, int index) : hip(hip), index(index) {
    hip.call("hipGetDevice", &previousIndex);
    if (previousIndex != index)
      hip.call("hipSetDevice", index);
  }
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;
  ~DeviceScope() {
    if (previousIndex != index)
      hip.callInDestructor("hipSetDevice", previousIndex);
  }

  Driver *operator->() { return &hip; }

private:
  Driver &hip;
  int index, previousIndex = 0;
};

class HipBackend final : public GpuBackend {
public:
  explicit HipBackend(int index) : index(index) {
    hip.call("hipInit", 0u);
    int count = 0;
    hip.call("hipGetDeviceCount", &count);
    hip.check("hipGetDeviceCount", count == 0 ? kErrorNoDevice : 0);
    checkDeviceIndex(DeviceKind::Hip, index, count);
    hip.call("hipRuntimeGetVersion", &version);
  }

  /// In each version of HIP, `hipDeviceProp_t` starts with `char name[256]`,
  /// and has a `gcnArchName` such as "gfx90a:xnack-" at some later offset.
  DeviceInfo getInfo() override {
    constexpr size_t kNameBytes = 256;
    alignas(16) std::array<char, 4096> properties{};
    hip.call("hipGetDeviceProperties", properties.data(), index);
    std::string_view fields(properties.data(), properties.size() - 1);
    size_t offset = std::min(fields.find("gfx", kNameBytes), fields.size());
    std::string_view architecture(properties.data() + offset);
    return {DeviceKind::Hip, index, properties.data(),
            std::string(architecture.substr(0, architecture.find(':')))};
  }

  void *loadModule(std::span<const char> object) override {
    DeviceScope scope = enterDevice();
    void *module;
    int status = hip.callUnchecked("hipModuleLoadData", &module, object.data());
    hip.check("hipModuleLoadData", status,
              status == kErrorNoBinaryForGpu || status == kErrorInvalidImage
                  ? "; compile for this GPU's chip, which rocminfo names"
                  : "");
    void *flag;
    size_t bytes;
    if (hip.callUnchecked("hipModuleGetGlobal", &flag, &bytes, module,
                          kAssertionFlagName) == 0) {
      copy(flag, &kMonitored, sizeof(kMonitored), CopyKind::ToDevice);
      assertionFlags[module] = flag;
    } else {
      // Or the caller's next check of HIP's status would find this one.
      hip.callUnchecked("hipGetLastError");
    }
    return module;
  }

  void unloadModule(void *module) override {
    assertionFlags.erase(module);
    std::erase_if(assertingKernels, [&](const auto &entry) {
      return entry.second.module == module;
    });
    synchronize();
    enterDevice()->call("hipModuleUnload", module);
  }

  void *getKernel(void *module, const char *name) override {
    DeviceScope scope = enterDevice();
    void *kernel;
    hip.check("hipModuleGetFunction",
              hip.callUnchecked("hipModuleGetFunction", &kernel, module, name),
              ", for kernel @" + std::string(name));
    if (assertionFlags.contains(module))
      assertingKernels[kernel] = {module, name};
    return kernel;
  }

  void launch(void *kernel, const Launch &launch) override {
    const auto &[grid, block, sharedBytes, arguments] = launch;
    if (uint64_t threads = getLongestAxis(launch); threads > UINT32_MAX)
      throw DeviceError("HIP cannot launch " + std::to_string(threads) +
                        " threads along one axis");
    enterDevice()->call("hipModuleLaunchKernel", kernel, grid[0], grid[1],
                        grid[2], block[0], block[1], block[2], sharedBytes,
                        /*stream=*/nullptr, arguments.data(),
                        /*extra=*/nullptr);
    if (auto it = assertingKernels.find(kernel); it != assertingKernels.end())
      checkAssertions(it->second);
  }

  bool canBeGraphNode(const KernelLaunch &launch) override {
    return version >= kMinGraphVersion &&
           !assertingKernels.contains(launch.kernel) &&
           getLongestAxis(launch.launch) <= UINT32_MAX;
  }

  std::unique_ptr<LaunchGraph> createGraph() override {
    return std::make_unique<Graph>(*this);
  }

  void *allocate(size_t bytes, bool hostShared) override {
    void *address;
    if (hostShared)
      enterDevice()->call("hipMallocManaged", &address, bytes,
                          kMemAttachGlobal);
    else
      enterDevice()->call("hipMalloc", &address, bytes);
    return address;
  }

  void release(void *address) override {
    enterDevice()->call("hipFree", address);
  }

  void copy(void *to, const void *from, size_t bytes, CopyKind kind) override {
    enterDevice()->call("hipMemcpy", to, from, bytes,
                        kind == CopyKind::ToDevice ? kHostToDevice
                        : kind == CopyKind::ToHost ? kDeviceToHost
                                                   : kDeviceToDevice);
  }

  void synchronize() override {
    enterDevice()->call("hipDeviceSynchronize");
    ++waitCount;
  }

  void *recordEvent() override {
    DeviceScope scope = enterDevice();
    void *event;
    hip.call("hipEventCreate", &event);
    hip.call("hipEventRecord", event, /*stream=*/nullptr);
    return event;
  }

  void destroyEvent(void *event) override {
    enterDevice()->call("hipEventDestroy", event);
  }

  float getElapsedMilliseconds(void *start, void *end) override {
    DeviceScope scope = enterDevice();
    float milliseconds = 0;
    hip.call("hipEventSynchronize", end);
    hip.call("hipEventElapsedTime", &milliseconds, start, end);
    return milliseconds;
  }

  void shareHostMemory(void *address, size_t bytes) override {
    DeviceScope scope = enterDevice();
    hip.call("hipHostRegister", address, bytes, kHostRegisterMapped);
    void *onDevice;
    hip.call("hipHostGetDevicePointer", &onDevice, address, 0u);
    if (onDevice == address)
      return;
    unshareHostMemory(address);
    GpuBackend::shareHostMemory(address, bytes);
  }

  void unshareHostMemory(void *address) override {
    enterDevice()->call("hipHostUnregister", address);
  }

private:
  struct KernelInfo {
    void *module;
    std::string name;
  };

  /// HIP does not document that a graph in flight may be changed or destroyed,
  /// so both wait for it.
  class Graph final : public LaunchGraph {
  public:
    explicit Graph(HipBackend &backend) : backend(backend) {
      backend.enterDevice()->call("hipGraphCreate", &graph, 0u);
    }
    Graph(const Graph &) = delete;
    Graph &operator=(const Graph &) = delete;
    ~Graph() override {
      try {
        wait();
      } catch (const DeviceError &) {
        return;
      }
      if (executable)
        backend.hip.callInDestructor("hipGraphExecDestroy", executable);
      backend.hip.callInDestructor("hipGraphDestroy", graph);
    }

    void addNode(const KernelLaunch &launch) override {
      HipKernelNodeParameters parameters = getParameters(launch);
      void *node;
      size_t dependencyCount = nodes.empty() ? 0 : 1;
      backend.enterDevice()->call("hipGraphAddKernelNode", &node, graph,
                                  nodes.empty() ? nullptr : &nodes.back(),
                                  dependencyCount, &parameters);
      nodes.push_back(node);
    }

    void instantiate() override {
      void *created;
      backend.enterDevice()->call("hipGraphInstantiateWithFlags", &created,
                                  graph, 0ull);
      executable = created;
    }

    void updateNode(size_t index, const KernelLaunch &launch) override {
      wait();
      HipKernelNodeParameters parameters = getParameters(launch);
      backend.enterDevice()->call("hipGraphExecKernelNodeSetParams", executable,
                                  nodes[index], &parameters);
    }

    void launch() override {
      waitCountAtLaunch = backend.waitCount;
      backend.enterDevice()->call("hipGraphLaunch", executable,
                                  /*stream=*/nullptr);
    }

  private:
    static HipKernelNodeParameters getParameters(const KernelLaunch &launch) {
      const auto &[grid, block, sharedBytes, arguments] = launch.launch;
      return {block, nullptr,          launch.kernel,
              grid,  arguments.data(), sharedBytes};
    }

    void wait() {
      if (waitCountAtLaunch == backend.waitCount)
        backend.synchronize();
    }

    HipBackend &backend;
    void *graph = nullptr, *executable = nullptr;
    std::vector<void *> nodes;
    int64_t waitCountAtLaunch = -1;
  };

  static uint64_t getLongestAxis(const Launch &launch) {
    uint64_t threads = 0;
    for (int axis = 0; axis < 3; ++axis)
      threads =
          std::max(threads, uint64_t{launch.grid[axis]} * launch.block[axis]);
    return threads;
  }

  DeviceScope enterDevice() { return {hip, index}; }

  /// Waits, so that no later kernel runs on what a failed one left unwritten.
  void checkAssertions(const KernelInfo &kernel) {
    void *flag = assertionFlags.at(kernel.module);
    int32_t value;
    synchronize();
    copy(&value, flag, sizeof(value), CopyKind::ToHost);
    if (value == kMonitored)
      return;
    copy(flag, &kMonitored, sizeof(kMonitored), CopyKind::ToDevice);
    throw DeviceError("an assertion failed in kernel @" + kernel.name +
                      "; its message is on the standard output");
  }

  int index, version = 0;
  int64_t waitCount = 0;
  /// By module, and by kernel, for the modules that have assertions.
  std::map<void *, void *> assertionFlags;
  std::map<void *, KernelInfo> assertingKernels;
  Driver hip{"AMD's HIP runtime",
             {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
              "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"},
             describe};
};
} // namespace

std::unique_ptr<GpuBackend> hlo_runtime::openHipBackend(int index) {
  return std::make_unique<HipBackend>(index);
}
