// Vulkan 1.2. Buffers are known by their device addresses, and a kernel's push
// constant is the address of its arguments. The word before those is 2, and a
// kernel clears it if it finds that a loop of so many steps is cut short.

#include "runtime/gpu/Backend.h"
#include "runtime/vulkan/VulkanFloatControls.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <string>
#include <utility>
#include <vector>

using namespace hlo_runtime;

// clang-format off
#define HLO_VULKAN_FUNCTIONS(F)                                                \
  F(vkAllocateCommandBuffers)                                                  \
  F(vkAllocateMemory)                                                          \
  F(vkBeginCommandBuffer)                                                      \
  F(vkBindBufferMemory)                                                        \
  F(vkCmdBindPipeline)                                                         \
  F(vkCmdCopyBuffer)                                                           \
  F(vkCmdDispatch)                                                             \
  F(vkCmdPipelineBarrier)                                                      \
  F(vkCmdPushConstants)                                                        \
  F(vkCreateBuffer)                                                            \
  F(vkCreateCommandPool)                                                       \
  F(vkCreateComputePipelines)                                                  \
  F(vkCreateDevice)                                                            \
  F(vkCreateInstance)                                                          \
  F(vkCreatePipelineLayout)                                                    \
  F(vkCreateShaderModule)                                                      \
  F(vkDestroyBuffer)                                                           \
  F(vkDestroyCommandPool)                                                      \
  F(vkDestroyDevice)                                                           \
  F(vkDestroyInstance)                                                         \
  F(vkDestroyPipeline)                                                         \
  F(vkDestroyPipelineLayout)                                                   \
  F(vkDestroyShaderModule)                                                     \
  F(vkDeviceWaitIdle)                                                          \
  F(vkEndCommandBuffer)                                                        \
  F(vkEnumeratePhysicalDevices)                                                \
  F(vkFreeMemory)                                                              \
  F(vkGetBufferDeviceAddress)                                                  \
  F(vkGetBufferMemoryRequirements)                                             \
  F(vkGetDeviceQueue)                                                          \
  F(vkGetPhysicalDeviceFeatures2)                                              \
  F(vkGetPhysicalDeviceMemoryProperties)                                       \
  F(vkGetPhysicalDeviceProperties)                                             \
  F(vkGetPhysicalDeviceProperties2)                                            \
  F(vkGetPhysicalDeviceQueueFamilyProperties)                                  \
  F(vkMapMemory)                                                               \
  F(vkQueueSubmit)                                                             \
  F(vkQueueWaitIdle)
// clang-format on

static void check(VkResult result, const char *action) {
  if (result == VK_SUCCESS)
    return;
  std::string reason = "VkResult " + std::to_string(result);
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
    reason = "out of memory";
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    reason = "no driver; mesa-vulkan-drivers has one for the CPU";
  throw DeviceError(std::string("Vulkan cannot ") + action + ": " + reason);
}

/// One of Vulkan's structures, with every other field zero.
template <typename T>
static T make(VkStructureType type) {
  T value{};
  value.sType = type;
  return value;
}

namespace {
struct VulkanBuffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceAddress address = 0;
  char *mapped = nullptr;
};

struct Shader {
  VkShaderModule handle;
  std::vector<VkPipeline> pipelines;
};

class VulkanBackend final : public GpuBackend {
public:
  void open(int index) {
    deviceIndex = index;
    void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
      throw DeviceError(std::string("cannot open the Vulkan loader: ") +
                        dlerror());
#define HLO_LOAD(name)                                                         \
  name = reinterpret_cast<PFN_##name>(dlsym(library, #name));                  \
  if (!name)                                                                   \
    throw DeviceError("the Vulkan loader lacks " #name "; it needs to be "     \
                      "1.2");
    HLO_VULKAN_FUNCTIONS(HLO_LOAD)
#undef HLO_LOAD

    auto application =
        make<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.apiVersion = VK_API_VERSION_1_2;
    auto info =
        make<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    check(vkCreateInstance(&info, nullptr, &instance), "start");
    choosePhysicalDevice();
    createDevice();
    createBuffer(staging, kStagingBytes, /*isMapped=*/true);
  }

  ~VulkanBackend() override {
    if (device) {
      vkDeviceWaitIdle(device);
      for (auto &[address, buffer] : buffers)
        destroy(buffer);
      destroy(staging);
      vkDestroyPipelineLayout(device, layout, nullptr);
      vkDestroyCommandPool(device, pool, nullptr);
      vkDestroyDevice(device, nullptr);
    }
    if (instance)
      vkDestroyInstance(instance, nullptr);
  }

  DeviceInfo getInfo() override {
    return {DeviceKind::Vulkan, deviceIndex, properties.deviceName, ""};
  }

  void *loadModule(std::span<const char> object) override {
    std::vector<uint32_t> words(object.size() / sizeof(uint32_t));
    std::memcpy(words.data(), object.data(), words.size() * sizeof(uint32_t));
    checkCapabilities(words);
    words = dropUnsupportedFloatControls(words, floatControls);
    auto info = make<VkShaderModuleCreateInfo>(
        VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    info.codeSize = words.size() * sizeof(uint32_t);
    info.pCode = words.data();
    VkShaderModule handle;
    check(vkCreateShaderModule(device, &info, nullptr, &handle),
          "load a shader");
    return new Shader{handle, {}};
  }

  void unloadModule(void *module) override {
    std::unique_ptr<Shader> shader(static_cast<Shader *>(module));
    synchronize();
    for (VkPipeline pipeline : shader->pipelines)
      vkDestroyPipeline(device, pipeline, nullptr);
    vkDestroyShaderModule(device, shader->handle, nullptr);
  }

  void *getKernel(void *module, const char *name) override {
    auto *shader = static_cast<Shader *>(module);
    auto info = make<VkComputePipelineCreateInfo>(
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.module = shader->handle;
    info.stage.pName = name;
    info.layout = layout;
    VkPipeline pipeline;
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr,
                                   &pipeline),
          "compile a shader");
    return shader->pipelines.emplace_back(pipeline);
  }

  void launch(void *kernel, const Launch &launch) override {
    const VkPhysicalDeviceLimits &limits = properties.limits;
    uint64_t threads = 1;
    for (int i = 0; i < 3; ++i) {
      checkLimit(launch.grid[i], limits.maxComputeWorkGroupCount[i],
                 "maxComputeWorkGroupCount");
      threads *= launch.block[i];
    }
    checkLimit(threads, limits.maxComputeWorkGroupInvocations,
               "maxComputeWorkGroupInvocations");

    size_t offset = reserve((1 + launch.arguments.size()) * sizeof(uint64_t));
    auto *probe = reinterpret_cast<uint64_t *>(staging.mapped + offset);
    *probes.emplace_back(probe) = 2;
    offset += sizeof(uint64_t);
    VkDeviceAddress arguments = staging.address + offset;
    for (void *argument : launch.arguments) {
      std::memcpy(staging.mapped + offset, argument, sizeof(uint64_t));
      offset += sizeof(uint64_t);
    }
    record([&] {
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                        static_cast<VkPipeline>(kernel));
      vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         sizeof(arguments), &arguments);
      vkCmdDispatch(commands, launch.grid[0], launch.grid[1], launch.grid[2]);
    });
  }

  void *allocate(size_t bytes, bool hostShared) override {
    if (hostShared)
      throw DeviceError("Vulkan has no memory with one address on both sides");
    VulkanBuffer buffer;
    try {
      createBuffer(buffer, bytes, /*isMapped=*/false);
    } catch (const DeviceError &) {
      destroy(buffer);
      throw;
    }
    buffers[buffer.address] = buffer;
    return reinterpret_cast<void *>(buffer.address);
  }

  void release(void *address) override {
    synchronize();
    destroy(
        buffers.extract(reinterpret_cast<VkDeviceAddress>(address)).mapped());
  }

  void copy(void *to, const void *from, size_t bytes, CopyKind kind) override {
    if (kind == CopyKind::OnDevice)
      return recordCopy(find(to), find(from), bytes);
    for (size_t done = 0; done < bytes; done += kStagingBytes) {
      size_t length = std::min(bytes - done, kStagingBytes);
      size_t offset = reserve(length);
      char *target = static_cast<char *>(to) + done;
      const char *source = static_cast<const char *>(from) + done;
      if (kind == CopyKind::ToDevice) {
        std::memcpy(staging.mapped + offset, source, length);
        recordCopy(find(target), {staging.handle, offset}, length);
        continue;
      }
      recordCopy({staging.handle, offset}, find(source), length);
      synchronize();
      std::memcpy(target, staging.mapped + offset, length);
    }
  }

  void synchronize() override {
    stagingUsed = 0;
    if (std::exchange(numRecorded, 0) == 0)
      return;
    check(vkEndCommandBuffer(commands), "record commands");
    auto info = make<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &commands;
    check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE), "submit commands");
    check(vkQueueWaitIdle(queue), "run commands");
    if (std::ranges::any_of(std::exchange(probes, {}),
                            [](const uint64_t *probe) { return *probe == 0; }))
      throw DeviceError(std::string(properties.deviceName) +
                        " left a kernel's loops early, as Mesa's lavapipe does "
                        "after 65535 steps; use a GPU, or another target");
  }

private:
  static constexpr size_t kStagingBytes = 16 << 20;
  static constexpr unsigned kMaxRecorded = 1024;
  using BufferOffset = std::pair<VkBuffer, VkDeviceSize>;

  /// Discrete GPUs have the lowest indices, and then integrated ones.
  void choosePhysicalDevice() {
    uint32_t count = 0;
    check(vkEnumeratePhysicalDevices(instance, &count, nullptr), "find a GPU");
    std::vector<VkPhysicalDevice> candidates(count);
    check(vkEnumeratePhysicalDevices(instance, &count, candidates.data()),
          "find a GPU");
    auto getProperties = [&](VkPhysicalDevice candidate) {
      VkPhysicalDeviceProperties found;
      vkGetPhysicalDeviceProperties(candidate, &found);
      return found;
    };
    std::erase_if(candidates, [&](VkPhysicalDevice candidate) {
      return getProperties(candidate).apiVersion < VK_API_VERSION_1_2;
    });
    if (candidates.empty())
      throw DeviceError("no device has Vulkan 1.2");
    std::ranges::stable_sort(
        candidates, std::greater(), [&](VkPhysicalDevice candidate) {
          VkPhysicalDeviceType type = getProperties(candidate).deviceType;
          return 2 * (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) +
                 (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
        });
    checkDeviceIndex(DeviceKind::Vulkan, deviceIndex, candidates.size());
    physical = candidates[deviceIndex];
    properties = getProperties(physical);
    auto query = make<VkPhysicalDeviceProperties2>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    query.pNext = &floatControls;
    vkGetPhysicalDeviceProperties2(physical, &query);
  }

  uint32_t findComputeFamily() {
    uint32_t count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    for (uint32_t i = 0; i < count; ++i)
      if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
        return i;
    throw DeviceError(std::string(properties.deviceName) +
                      " has no compute queue");
  }

  /// Turns on all that the device has, but for checks that cost time.
  void createDevice() {
    features.pNext = &features11;
    features11.pNext = &features12;
    vkGetPhysicalDeviceFeatures2(physical, &features);
    features.features.robustBufferAccess = VK_FALSE;
    require(features12.bufferDeviceAddress, "bufferDeviceAddress");

    float priority = 1;
    auto queues = make<VkDeviceQueueCreateInfo>(
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queues.queueFamilyIndex = findComputeFamily();
    queues.queueCount = 1;
    queues.pQueuePriorities = &priority;
    auto info = make<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.pNext = &features;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queues;
    check(vkCreateDevice(physical, &info, nullptr, &device), "open the GPU");
    vkGetDeviceQueue(device, queues.queueFamilyIndex, 0, &queue);

    auto poolInfo = make<VkCommandPoolCreateInfo>(
        VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    poolInfo.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    poolInfo.queueFamilyIndex = queues.queueFamilyIndex;
    check(vkCreateCommandPool(device, &poolInfo, nullptr, &pool),
          "make a pool");
    auto commandInfo = make<VkCommandBufferAllocateInfo>(
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    commandInfo.commandPool = pool;
    commandInfo.commandBufferCount = 1;
    check(vkAllocateCommandBuffers(device, &commandInfo, &commands),
          "make a command buffer");

    VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                              sizeof(VkDeviceAddress)};
    auto layoutInfo = make<VkPipelineLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    layoutInfo.pushConstantRangeCount = 1;
    layoutInfo.pPushConstantRanges = &range;
    check(vkCreatePipelineLayout(device, &layoutInfo, nullptr, &layout),
          "make a pipeline layout");
  }

  void require(VkBool32 isPresent, const char *feature) const {
    if (!isPresent)
      throw DeviceError(std::string("the program needs ") + feature +
                        ", which " + properties.deviceName + " lacks");
  }

  void checkLimit(uint64_t value, uint64_t limit, const char *name) const {
    if (value > limit)
      throw DeviceError("a launch needs " + std::to_string(value) + ", but " +
                        name + " of " + properties.deviceName + " is " +
                        std::to_string(limit));
  }

  /// A module starts with five words of header and then its OpCapability list.
  void checkCapabilities(std::span<const uint32_t> words) const {
    constexpr uint32_t kMagic = 0x07230203, kOpCapability = 2 << 16 | 17;
    if (words.empty() || words[0] != kMagic)
      throw DeviceError("the program's kernels are not SPIR-V");
    const struct {
      uint32_t capability;
      VkBool32 isPresent;
      const char *name;
    } needs[] = {
        {9, features12.shaderFloat16, "Float16 (shaderFloat16)"},
        {10, features.features.shaderFloat64, "Float64 (shaderFloat64)"},
        {11, features.features.shaderInt64, "Int64 (shaderInt64)"},
        {22, features.features.shaderInt16, "Int16 (shaderInt16)"},
        {39, features12.shaderInt8, "Int8 (shaderInt8)"},
        {4433, features11.storageBuffer16BitAccess, "StorageBuffer16BitAccess"},
        {4448, features12.storageBuffer8BitAccess, "StorageBuffer8BitAccess"}};
    for (size_t i = 5; i + 1 < words.size() && words[i] == kOpCapability;
         i += 2)
      for (const auto &need : needs)
        if (need.capability == words[i + 1])
          require(need.isPresent, need.name);
  }

  uint32_t findMemoryType(uint32_t allowed, VkMemoryPropertyFlags expected) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; ++i)
      if ((allowed >> i & 1) &&
          (memory.memoryTypes[i].propertyFlags & expected) == expected)
        return i;
    throw DeviceError("Vulkan offers no memory for a storage buffer");
  }

  void createBuffer(VulkanBuffer &buffer, size_t bytes, bool isMapped) {
    auto info = make<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = bytes;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    check(vkCreateBuffer(device, &info, nullptr, &buffer.handle), "allocate");
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);

    auto flags = make<VkMemoryAllocateFlagsInfo>(
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
    flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
    auto request =
        make<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    request.pNext = &flags;
    request.allocationSize = needs.size;
    request.memoryTypeIndex =
        findMemoryType(needs.memoryTypeBits,
                       isMapped ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                                : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    check(vkAllocateMemory(device, &request, nullptr, &buffer.memory),
          "allocate");
    check(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0),
          "allocate");

    auto query = make<VkBufferDeviceAddressInfo>(
        VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO);
    query.buffer = buffer.handle;
    buffer.address = vkGetBufferDeviceAddress(device, &query);
    void *mapped = nullptr;
    if (isMapped)
      check(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &mapped),
            "map memory");
    buffer.mapped = static_cast<char *>(mapped);
  }

  void destroy(const VulkanBuffer &buffer) {
    vkDestroyBuffer(device, buffer.handle, nullptr);
    vkFreeMemory(device, buffer.memory, nullptr);
  }

  BufferOffset find(const void *pointer) const {
    auto address = reinterpret_cast<VkDeviceAddress>(pointer);
    const VulkanBuffer &buffer =
        std::prev(buffers.upper_bound(address))->second;
    return {buffer.handle, address - buffer.address};
  }

  /// Takes room in the staging buffer, for one command that follows at once.
  size_t reserve(size_t bytes) {
    if (stagingUsed + bytes > kStagingBytes || numRecorded >= kMaxRecorded)
      synchronize();
    return std::exchange(stagingUsed, stagingUsed + (bytes + 7) / 8 * 8);
  }

  /// Records a command, and has all that follows, the host too, wait for it.
  template <typename Command>
  void record(Command command) {
    if (numRecorded++ == 0) {
      auto info = make<VkCommandBufferBeginInfo>(
          VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
      info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
      check(vkBeginCommandBuffer(commands, &info), "record commands");
    }
    command();
    auto barrier = make<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
    barrier.dstAccessMask =
        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    constexpr VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    vkCmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &barrier, 0, nullptr, 0, nullptr);
  }

  void recordCopy(BufferOffset to, BufferOffset from, size_t bytes) {
    VkBufferCopy region{from.second, to.second, bytes};
    record(
        [&] { vkCmdCopyBuffer(commands, from.first, to.first, 1, &region); });
  }

#define HLO_DECLARE(name) PFN_##name name = nullptr;
  HLO_VULKAN_FUNCTIONS(HLO_DECLARE)
#undef HLO_DECLARE

  int deviceIndex = 0;
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceFloatControlsProperties floatControls =
      make<VkPhysicalDeviceFloatControlsProperties>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
  VkPhysicalDeviceFeatures2 features = make<VkPhysicalDeviceFeatures2>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  VkPhysicalDeviceVulkan11Features features11 =
      make<VkPhysicalDeviceVulkan11Features>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  VkPhysicalDeviceVulkan12Features features12 =
      make<VkPhysicalDeviceVulkan12Features>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  unsigned numRecorded = 0;
  std::map<VkDeviceAddress, VulkanBuffer> buffers;
  /// Host memory that holds arguments and the data of copies.
  VulkanBuffer staging;
  size_t stagingUsed = 0;
  /// The word before the arguments of each launch that is pending.
  std::vector<uint64_t *> probes;
};
} // namespace

std::unique_ptr<GpuBackend> hlo_runtime::openVulkanBackend(int index) {
  auto backend = std::make_unique<VulkanBackend>();
  backend->open(index);
  return backend;
}
