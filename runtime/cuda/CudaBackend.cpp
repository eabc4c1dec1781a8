// NVIDIA GPUs, through the CUDA driver, which compiles the PTX. Everything goes
// to the default stream of the primary context, which is in order.

#include "runtime/gpu/Driver.h"

#include <bit>
#include <vector>

using namespace hlo_runtime;

// From cuda.h.
static constexpr int kJitErrorLogBuffer = 5, kJitErrorLogBufferSize = 6;
static constexpr int kMaxDynamicSharedSizeBytes = 8;
static constexpr int kComputeCapabilityMajor = 75, kComputeCapabilityMinor = 76;
static constexpr unsigned kMemAttachGlobal = 1, kHostRegisterDeviceMap = 2;

static const char *describe(Driver &cuda, int status) {
  const char *name = nullptr;
  cuda.callUnchecked("cuGetErrorName", status, &name);
  return name;
}

namespace {
/// `CUDA_KERNEL_NODE_PARAMS_v2`.
struct KernelNodeParameters {
  void *function;
  std::array<uint32_t, 3> grid, block;
  uint32_t dynamicSharedBytes;
  void **arguments;
  void *extra = nullptr, *libraryKernel = nullptr, *context = nullptr;
};

/// Makes a context current on this thread, and then restores the caller's.
class ContextScope {
public:
  ContextScope(Driver &cuda, void *context) : cuda(cuda) {
    cuda.call("cuCtxPushCurrent_v2", context);
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    void *context;
    cuda.callInDestructor("cuCtxPopCurrent_v2", &context);
  }

  Driver *operator->() { return &cuda; }

private:
  Driver &cuda;
};

class CudaBackend final : public GpuBackend {
public:
  explicit CudaBackend(int index) : index(index) {
    cuda.call("cuInit", 0u);
    int count = 0;
    cuda.call("cuDeviceGetCount", &count);
    checkDeviceIndex(DeviceKind::Cuda, index, count);
    cuda.call("cuDeviceGet", &device, index);
    cuda.call("cuDevicePrimaryCtxRetain", &context, device);
  }

  ~CudaBackend() override {
    cuda.callInDestructor("cuDevicePrimaryCtxRelease_v2", device);
  }

  DeviceInfo getInfo() override {
    std::array<char, 256> name{};
    cuda.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1),
              device);
    int major = 0, minor = 0;
    cuda.call("cuDeviceGetAttribute", &major, kComputeCapabilityMajor, device);
    cuda.call("cuDeviceGetAttribute", &minor, kComputeCapabilityMinor, device);
    return {DeviceKind::Cuda, index, name.data(),
            "sm_" + std::to_string(10 * major + minor)};
  }

  void *loadModule(std::span<const char> object) override {
    std::string terminated(object.begin(), object.end());
    std::array<char, 4096> log{};
    int options[] = {kJitErrorLogBuffer, kJitErrorLogBufferSize};
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
    void *module;
    int status = enterContext()->callUnchecked(
        "cuModuleLoadDataEx", &module, terminated.c_str(), 2u, options, values);
    cuda.check("cuModuleLoadDataEx", status,
               log[0] ? ": " + std::string(log.data()) : "");
    return module;
  }

  void unloadModule(void *module) override {
    // A later kernel may get the handle of one of these.
    dynamicSharedLimits.clear();
    synchronize();
    enterContext()->call("cuModuleUnload", module);
  }

  void *getKernel(void *module, const char *name) override {
    void *kernel;
    int status = enterContext()->callUnchecked("cuModuleGetFunction", &kernel,
                                               module, name);
    cuda.check("cuModuleGetFunction", status,
               ", for kernel @" + std::string(name));
    return kernel;
  }

  void launch(void *kernel, const Launch &launch) override {
    const auto &[grid, block, sharedBytes, arguments] = launch;
    ContextScope scope = enterContext();
    allowSharedBytes(kernel, sharedBytes);
    cuda.call("cuLaunchKernel", kernel, grid[0], grid[1], grid[2], block[0],
              block[1], block[2], sharedBytes, /*stream=*/nullptr,
              arguments.data(), /*extra=*/nullptr);
  }

  bool canBeGraphNode(const KernelLaunch &) override { return true; }

  std::unique_ptr<LaunchGraph> createGraph() override {
    return std::make_unique<Graph>(*this);
  }

  void *allocate(size_t bytes, bool hostShared) override {
    void *address;
    if (hostShared)
      enterContext()->call("cuMemAllocManaged", &address, bytes,
                           kMemAttachGlobal);
    else
      enterContext()->call("cuMemAlloc_v2", &address, bytes);
    return address;
  }

  void release(void *address) override {
    enterContext()->call("cuMemFree_v2", address);
  }

  /// Addresses are unified, so the driver knows the direction.
  void copy(void *to, const void *from, size_t bytes, CopyKind) override {
    enterContext()->call("cuMemcpy", to, from, bytes);
  }

  /// Not the context, whose other streams may be another library's.
  void synchronize() override {
    enterContext()->call("cuStreamSynchronize", /*stream=*/nullptr);
  }

  void *recordEvent() override {
    ContextScope scope = enterContext();
    void *event;
    cuda.call("cuEventCreate", &event, 0u);
    cuda.call("cuEventRecord", event, /*stream=*/nullptr);
    return event;
  }

  void destroyEvent(void *event) override {
    enterContext()->call("cuEventDestroy_v2", event);
  }

  float getElapsedMilliseconds(void *start, void *end) override {
    ContextScope scope = enterContext();
    float milliseconds = 0;
    cuda.call("cuEventSynchronize", end);
    cuda.call("cuEventElapsedTime", &milliseconds, start, end);
    return milliseconds;
  }

  void shareHostMemory(void *address, size_t bytes) override {
    ContextScope scope = enterContext();
    cuda.call("cuMemHostRegister_v2", address, bytes, kHostRegisterDeviceMap);
    void *onDevice;
    cuda.call("cuMemHostGetDevicePointer_v2", &onDevice, address, 0u);
    if (onDevice == address)
      return;
    unshareHostMemory(address);
    GpuBackend::shareHostMemory(address, bytes);
  }

  void unshareHostMemory(void *address) override {
    enterContext()->call("cuMemHostUnregister", address);
  }

  TensorMap encodeTensorMap(const TensorMapSpec &spec) override {
    // From cuda.h. The swizzles of 32, 64 and 128 bytes are 1, 2 and 3.
    constexpr int kUint8 = 0, kUint16 = 1, kTfloat32 = 11, kL2Promotion128 = 2;
    std::array<uint64_t, 5> extents{}, strides{};
    std::array<uint32_t, 5> box{}, steps{};
    for (size_t i = 0; i < spec.rank; ++i) {
      extents[i] = spec.dimensions[i].extent;
      strides[i] = spec.dimensions[i].strideBytes;
      box[i] = spec.dimensions[i].boxExtent;
      steps[i] = 1;
    }
    int type = spec.elementBytes == 1   ? kUint8
               : spec.elementBytes == 2 ? kUint16
                                        : kTfloat32;
    alignas(128) TensorMap map{};
    enterContext()->call(
        "cuTensorMapEncodeTiled", &map, type, static_cast<uint32_t>(spec.rank),
        std::bit_cast<void *>(spec.address), extents.data(), &strides[1],
        box.data(), steps.data(), /*interleave=*/0,
        static_cast<int>(std::bit_width(spec.swizzleBytes / 32)),
        kL2Promotion128, /*oobFill=*/0);
    return map;
  }

private:
  class Graph final : public LaunchGraph {
  public:
    explicit Graph(CudaBackend &backend) : backend(backend) {
      backend.enterContext()->call("cuGraphCreate", &graph, 0u);
    }
    Graph(const Graph &) = delete;
    Graph &operator=(const Graph &) = delete;
    /// The driver frees a graph that is in flight when it has run.
    ~Graph() override {
      if (executable)
        backend.cuda.callInDestructor("cuGraphExecDestroy", executable);
      backend.cuda.callInDestructor("cuGraphDestroy", graph);
    }

    void addNode(const KernelLaunch &launch) override {
      ContextScope scope = backend.enterContext();
      KernelNodeParameters parameters = getParameters(launch);
      void *node;
      size_t dependencyCount = nodes.empty() ? 0 : 1;
      scope->call("cuGraphAddKernelNode_v2", &node, graph,
                  nodes.empty() ? nullptr : &nodes.back(), dependencyCount,
                  &parameters);
      nodes.push_back(node);
    }

    void instantiate() override {
      void *created;
      backend.enterContext()->call("cuGraphInstantiateWithFlags", &created,
                                   graph, 0ull);
      executable = created;
    }

    void updateNode(size_t index, const KernelLaunch &launch) override {
      ContextScope scope = backend.enterContext();
      KernelNodeParameters parameters = getParameters(launch);
      scope->call("cuGraphExecKernelNodeSetParams_v2", executable, nodes[index],
                  &parameters);
    }

    void launch() override {
      backend.enterContext()->call("cuGraphLaunch", executable,
                                   /*stream=*/nullptr);
    }

  private:
    KernelNodeParameters getParameters(const KernelLaunch &launch) {
      const auto &[grid, block, sharedBytes, arguments] = launch.launch;
      backend.allowSharedBytes(launch.kernel, sharedBytes);
      return {launch.kernel, grid, block, sharedBytes, arguments.data()};
    }

    CudaBackend &backend;
    void *graph = nullptr, *executable = nullptr;
    std::vector<void *> nodes;
  };

  ContextScope enterContext() { return {cuda, context}; }

  /// A kernel has to ask for more than 48 KiB, its static part included.
  void allowSharedBytes(void *kernel, uint32_t dynamicBytes) {
    if (!dynamicBytes || dynamicBytes <= dynamicSharedLimits[kernel])
      return;
    cuda.call("cuFuncSetAttribute", kernel, kMaxDynamicSharedSizeBytes,
              static_cast<int>(dynamicBytes));
    dynamicSharedLimits[kernel] = dynamicBytes;
  }

  Driver cuda{"NVIDIA's CUDA driver", {"libcuda.so.1"}, describe};
  int index;
  int device = 0;
  void *context = nullptr;
  /// By kernel, the dynamic shared memory that it has been allowed.
  std::unordered_map<void *, uint32_t> dynamicSharedLimits;
};
} // namespace

std::unique_ptr<GpuBackend> hlo_runtime::openCudaBackend(int index) {
  return std::make_unique<CudaBackend>(index);
}
