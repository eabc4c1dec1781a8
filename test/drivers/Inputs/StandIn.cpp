// Stands in for libamdhip64 and libcuda. It runs no kernel: it prints each call
// and checks it against the rules in the vendors' documentation. A call named
// in $FAIL returns an error.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace {
constexpr int kInvalidValue = 1, kOutOfMemory = 2, kNotInitialized = 3,
              kNoBinaryForGpu = 209, kNotFound = 500;

struct State {
  bool isInitialized = false;
  std::map<const char *, size_t> buffers;
  std::set<void *> modules, kernels, graphs;
  /// Exists if $ASSERT is set. Each launch then fails an assertion.
  int32_t *assertionFlag = nullptr;
  /// The device's clock, which each launch advances by 1.
  float milliseconds = 0;
};

/// A chain of kernel nodes. An executable graph is a copy of one.
struct Graph {
  struct Node {
    void *kernel;
    unsigned gridSize;
    /// The first argument.
    void *buffer;
  };
  std::vector<Node> nodes;
};

struct CudaKernelNodeParameters {
  void *func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
  void *kern, *ctx;
};

struct HipKernelNodeParameters {
  unsigned blockDim[3];
  void **extra;
  void *func;
  unsigned gridDim[3];
  void **kernelParams;
  unsigned sharedMemBytes;
};
} // namespace

static State &state = *new State;
/// There are two devices. A CUDA context is the address of its device's entry.
static constexpr int kDeviceCount = 2;
static char contexts[kDeviceCount];
static thread_local struct {
  void *entries[8] = {};
  int depth = 0;
} contextStack;
static thread_local int currentHipDevice;

static void *getCurrentContext() {
  return contextStack.depth ? contextStack.entries[contextStack.depth - 1]
                            : nullptr;
}

static int record(const char *name, bool isValid,
                  const std::string &detail = "") {
  std::fprintf(stderr, "%s%s%s\n", name, detail.c_str(),
               isValid ? "" : " INVALID");
  const char *failing = std::getenv("FAIL");
  if (failing && std::strcmp(failing, name) == 0)
    return kOutOfMemory;
  return !state.isInitialized ? kNotInitialized : isValid ? 0 : kInvalidValue;
}

static std::string show(size_t number) { return " " + std::to_string(number); }

static bool isOnDevice(const void *address, size_t bytes) {
  const char *begin = static_cast<const char *>(address);
  auto it = state.buffers.upper_bound(begin);
  return it != state.buffers.begin() &&
         (--it, begin + bytes <= it->first + it->second);
}

static int initialize(const char *name, unsigned flags) {
  state.isInitialized = true;
  return record(name, flags == 0);
}

static int allocate(const char *name, void **address, size_t bytes) {
  *address = std::aligned_alloc(256, (bytes | 255) + 1);
  state.buffers[static_cast<char *>(*address)] = bytes;
  return record(name, bytes > 0, show(bytes));
}

static int release(const char *name, void *address) {
  return record(name, state.buffers.erase(static_cast<char *>(address)));
}

static int load(const char *name, void **module, bool isValid,
                const std::string &detail = "") {
  state.modules.insert(*module = new char);
  return record(name, isValid, detail);
}

/// The object for the chip in $CHIP, if `image` is a Clang offload bundle.
static const char *unbundle(const char *image) {
  std::string magic = "__CLANG_OFFLOAD_BUNDLE__";
  if (std::strncmp(image, magic.c_str(), magic.size()) != 0)
    return image;
  const char *next = image + magic.size();
  auto readWord = [&] {
    uint64_t word;
    std::memcpy(&word, next, sizeof(word));
    next += sizeof(word);
    return word;
  };
  std::string expected = "hipv4-amdgcn-amd-amdhsa--";
  expected += std::getenv("CHIP");
  for (uint64_t left = readWord(); left > 0; --left) {
    uint64_t offset = readWord();
    readWord();
    uint64_t length = readWord();
    if (std::string(next, length) == expected)
      return image + offset;
    next += length;
  }
  return nullptr;
}

static int getKernel(const char *name, void **kernel, void *module,
                     const char *symbol) {
  state.kernels.insert(*kernel = new char);
  return record(name, state.modules.contains(module),
                " " + std::string(symbol));
}

/// The test's kernel takes a buffer first.
static int launch(const char *name, void *kernel,
                  std::initializer_list<unsigned> sizes, void **parameters,
                  void **extra) {
  ++state.milliseconds;
  std::string detail;
  for (unsigned size : sizes)
    detail += show(size);
  return record(name,
                state.kernels.contains(kernel) && parameters && !extra &&
                    isOnDevice(*static_cast<void **>(parameters[0]), 1),
                detail);
}

static int createGraph(const char *name, Graph **graph, const Graph *original,
                       unsigned long long flags) {
  state.graphs.insert(*graph = original ? new Graph(*original) : new Graph);
  return record(name, flags == 0);
}

static int destroyGraph(const char *name, Graph *graph) {
  bool isValid = state.graphs.erase(graph);
  if (isValid)
    delete graph;
  return record(name, isValid);
}

static Graph::Node readNode(const CudaKernelNodeParameters &p) {
  return {p.extra || !getCurrentContext() ? nullptr : p.func, p.gridDimX,
          *static_cast<void **>(p.kernelParams[0])};
}

static Graph::Node readNode(const HipKernelNodeParameters &p) {
  return {p.extra ? nullptr : p.func, p.gridDim[0],
          *static_cast<void **>(p.kernelParams[0])};
}

/// A node's handle is its index plus 1. Each must depend on the one before it.
static int addNode(const char *name, size_t *handle, Graph *graph,
                   const size_t *dependencies, size_t dependencyCount,
                   const Graph::Node &node) {
  size_t count = graph->nodes.size();
  graph->nodes.push_back(node);
  *handle = count + 1;
  return record(name, state.kernels.contains(node.kernel) &&
                          dependencyCount == (count != 0) &&
                          (count == 0 || dependencies[0] == count));
}

static int updateNode(const char *name, Graph *graph, size_t handle,
                      const Graph::Node &node) {
  Graph::Node old = std::exchange(graph->nodes.at(handle - 1), node);
  return record(name, old.kernel == node.kernel);
}

/// Prints the size of each node's grid.
static int launchGraph(const char *name, Graph *graph) {
  bool isValid = state.graphs.contains(graph);
  std::string detail;
  for (const Graph::Node &node : graph->nodes) {
    ++state.milliseconds;
    isValid &= isOnDevice(node.buffer, 1);
    detail += show(node.gridSize);
  }
  return record(name, isValid, detail);
}

/// An event is the time at which it was recorded, or NaN.
static int createEvent(const char *name, float **event) {
  *event = new float(NAN);
  return record(name, true);
}

static int recordEvent(const char *name, float *event) {
  *event = state.milliseconds;
  return record(name, true);
}

static int getElapsedTime(const char *name, float *milliseconds, float *start,
                          float *end) {
  *milliseconds = *end - *start;
  return record(name, *milliseconds >= 0);
}

static int destroyEvent(const char *name, float *event) {
  delete event;
  return record(name, true);
}

extern "C" {
const char *hipGetErrorName(int status) {
  return status == kOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorUnknown";
}
int hipInit(unsigned flags) { return initialize(__func__, flags); }
int hipGetDeviceCount(int *count) {
  *count = std::getenv("NO_DEVICE") ? 0 : kDeviceCount;
  return record(__func__, true);
}
int hipGetDevice(int *index) {
  *index = currentHipDevice;
  return 0;
}
int hipSetDevice(int index) {
  currentHipDevice = index;
  return record(__func__, index >= 0 && index < kDeviceCount, show(index));
}
/// With the offsets of HIP 5.
int hipGetDeviceProperties(char *properties, int index) {
  constexpr size_t kArchitectureOffset = 396;
  std::strcpy(properties, "Stand-in gfx GPU");
  std::strcpy(properties + kArchitectureOffset,
              index ? "gfx1100" : "gfx90a:sramecc+:xnack-");
  return record(__func__, index < kDeviceCount);
}
int hipMalloc(void **address, size_t bytes) {
  return allocate(__func__, address, bytes);
}
int hipFree(void *address) { return release(__func__, address); }
int hipMemcpy(void *to, const void *from, size_t bytes, int kind) {
  std::memmove(to, from, bytes);
  return record(__func__,
                kind == isOnDevice(to, bytes) + 2 * isOnDevice(from, bytes),
                show(bytes) + " kind" + show(kind));
}
int hipModuleLoadData(void **module, const char *image) {
  image = unbundle(image);
  if (!image)
    return kNoBinaryForGpu;
  // The low byte of the ELF header's flags names the chip.
  return load(__func__, module,
              std::memcmp(image, "\177ELF", 4) == 0 && image[18] == '\xe0',
              " machine" + show(image[48]));
}
int hipModuleUnload(void *module) {
  return record(__func__, state.modules.erase(module));
}
int hipModuleGetFunction(void **kernel, void *module, const char *name) {
  return getKernel(__func__, kernel, module, name);
}
int hipModuleGetGlobal(void **address, size_t *bytes, void *module,
                       const char *name) {
  if (!std::getenv("ASSERT") || std::strcmp(name, "hlo_assertion_flag") != 0)
    return kNotFound;
  int status = allocate(__func__, address, *bytes = sizeof(int32_t));
  *(state.assertionFlag = static_cast<int32_t *>(*address)) = 0;
  return state.modules.contains(module) ? status : kInvalidValue;
}
int hipGetLastError() { return 0; }
int hipModuleLaunchKernel(void *kernel, unsigned gx, unsigned gy, unsigned gz,
                          unsigned bx, unsigned by, unsigned bz,
                          unsigned shared, void *, void **parameters,
                          void **extra) {
  // HIP ends the process when a kernel traps.
  if (state.assertionFlag && std::exchange(*state.assertionFlag, 2) == 0)
    std::abort();
  return launch(__func__, kernel, {gx, gy, gz, bx, by, bz, shared}, parameters,
                extra);
}
int hipRuntimeGetVersion(int *version) {
  const char *given = std::getenv("HIP_VERSION");
  *version = given ? std::atoi(given) : 70000000;
  return 0;
}
int hipGraphCreate(Graph **graph, unsigned flags) {
  return createGraph(__func__, graph, nullptr, flags);
}
int hipGraphAddKernelNode(size_t *node, Graph *graph,
                          const size_t *dependencies, size_t count,
                          const HipKernelNodeParameters *parameters) {
  return addNode(__func__, node, graph, dependencies, count,
                 readNode(*parameters));
}
int hipGraphInstantiateWithFlags(Graph **executable, Graph *graph,
                                 unsigned long long flags) {
  return createGraph(__func__, executable, graph, flags);
}
int hipGraphExecKernelNodeSetParams(Graph *executable, size_t node,
                                    const HipKernelNodeParameters *parameters) {
  return updateNode(__func__, executable, node, readNode(*parameters));
}
int hipGraphLaunch(Graph *executable, void *) {
  return launchGraph(__func__, executable);
}
int hipGraphExecDestroy(Graph *executable) {
  return destroyGraph(__func__, executable);
}
int hipGraphDestroy(Graph *graph) { return destroyGraph(__func__, graph); }
int hipEventCreate(float **event) { return createEvent(__func__, event); }
int hipEventRecord(float *event, void *) {
  return recordEvent(__func__, event);
}
int hipEventSynchronize(float *) { return record(__func__, true); }
int hipEventElapsedTime(float *milliseconds, float *start, float *end) {
  return getElapsedTime(__func__, milliseconds, start, end);
}
int hipEventDestroy(float *event) { return destroyEvent(__func__, event); }
int hipDeviceSynchronize() { return record(__func__, true); }

size_t countLiveBuffers() { return state.buffers.size(); }

int cuGetErrorName(int status, const char **name) {
  *name = status == kOutOfMemory ? "CUDA_ERROR_OUT_OF_MEMORY"
                                 : "CUDA_ERROR_UNKNOWN";
  return 0;
}
int cuInit(unsigned flags) { return initialize(__func__, flags); }
int cuDeviceGet(int *device, int ordinal) {
  return record(__func__, (*device = ordinal) < kDeviceCount);
}
int cuDeviceGetCount(int *count) {
  *count = kDeviceCount;
  return record(__func__, true);
}
int cuDeviceGetName(char *name, int length, int device) {
  std::snprintf(name, length, "Stand-in GPU %d", device);
  return record(__func__, device < kDeviceCount);
}
/// Device 0 has the compute capability 9.0, and device 1 has 10.3.
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  constexpr int kMajor = 75, kMinor = 76;
  *value = attribute == kMajor ? 9 + device : 3 * device;
  return record(__func__, attribute == kMajor || attribute == kMinor);
}
int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, void *address,
                           const uint64_t *extents, const uint64_t *strides,
                           const uint32_t *box, const uint32_t *steps,
                           int interleave, int swizzle, int, int fill) {
  // A launch checks that its first argument starts with a device address.
  *static_cast<void **>(map) = address;
  std::string detail = show(type) + show(swizzle);
  for (uint32_t i = 0; i < rank; ++i)
    detail += "," + show(extents[i]) + show(i == 0 ? 0 : strides[i - 1]) +
              show(box[i]) + show(steps[i]);
  return record(
      __func__,
      reinterpret_cast<uintptr_t>(map) % 64 == 0 &&
          isOnDevice(address, extents[rank - 1] * strides[rank - 2]) &&
          interleave == 0 && fill == 0,
      detail);
}
int cuDevicePrimaryCtxRetain(void **context, int device) {
  *context = &contexts[device];
  return record(__func__, device < kDeviceCount, show(device));
}
int cuDevicePrimaryCtxRelease_v2(int device) {
  return record(__func__, device < kDeviceCount && !getCurrentContext());
}
int cuCtxPushCurrent_v2(void *context) {
  contextStack.entries[contextStack.depth++] = context;
  return 0;
}
int cuCtxPopCurrent_v2(void **context) {
  *context = contextStack.entries[--contextStack.depth];
  return 0;
}
int cuCtxGetCurrent(void **context) {
  *context = getCurrentContext();
  return 0;
}
int cuMemAlloc_v2(void **address, size_t bytes) {
  return allocate(__func__, address, getCurrentContext() ? bytes : 0);
}
int cuMemFree_v2(void *address) { return release(__func__, address); }
int cuMemcpy(void *to, const void *from, size_t bytes) {
  std::memmove(to, from, bytes);
  return record(__func__, isOnDevice(to, bytes) || isOnDevice(from, bytes),
                show(bytes));
}
int cuModuleLoadDataEx(void **module, const char *text, unsigned, int *,
                       void **) {
  const char *target = std::strstr(text, ".target ");
  return load(__func__, module,
              getCurrentContext() && std::strstr(text, ".entry"),
              " " + std::string(target, std::strcspn(target, "\n")));
}
int cuModuleUnload(void *module) {
  return record(__func__, state.modules.erase(module));
}
int cuModuleGetFunction(void **kernel, void *module, const char *name) {
  return getKernel(__func__, kernel, module, name);
}
int cuFuncSetAttribute(void *kernel, int attribute, int value) {
  return record(__func__, state.kernels.contains(kernel),
                show(attribute) + show(value));
}
int cuLaunchKernel(void *kernel, unsigned gx, unsigned gy, unsigned gz,
                   unsigned bx, unsigned by, unsigned bz, unsigned shared,
                   void *, void **parameters, void **extra) {
  return launch(__func__, kernel, {gx, gy, gz, bx, by, bz, shared}, parameters,
                extra);
}
int cuGraphCreate(Graph **graph, unsigned flags) {
  return createGraph(__func__, graph, nullptr, flags);
}
int cuGraphAddKernelNode_v2(size_t *node, Graph *graph,
                            const size_t *dependencies, size_t count,
                            const CudaKernelNodeParameters *parameters) {
  return addNode(__func__, node, graph, dependencies, count,
                 readNode(*parameters));
}
int cuGraphInstantiateWithFlags(Graph **executable, Graph *graph,
                                unsigned long long flags) {
  return createGraph(__func__, executable, graph, flags);
}
int cuGraphExecKernelNodeSetParams_v2(
    Graph *executable, size_t node,
    const CudaKernelNodeParameters *parameters) {
  return updateNode(__func__, executable, node, readNode(*parameters));
}
int cuGraphLaunch(Graph *executable, void *) {
  return launchGraph(__func__, executable);
}
int cuGraphExecDestroy(Graph *executable) {
  return destroyGraph(__func__, executable);
}
int cuGraphDestroy(Graph *graph) { return destroyGraph(__func__, graph); }
int cuEventCreate(float **event, unsigned) {
  return createEvent(__func__, event);
}
int cuEventRecord(float *event, void *) { return recordEvent(__func__, event); }
int cuEventSynchronize(float *) { return record(__func__, true); }
int cuEventElapsedTime(float *milliseconds, float *start, float *end) {
  return getElapsedTime(__func__, milliseconds, start, end);
}
int cuEventDestroy_v2(float *event) { return destroyEvent(__func__, event); }
int cuStreamSynchronize(void *stream) {
  return record(__func__, getCurrentContext() && !stream);
}
}
