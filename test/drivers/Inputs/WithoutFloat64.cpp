// A Vulkan layer under which every device lacks shaderFloat64.

#include <vulkan/vk_layer.h>

#include <string_view>

static PFN_vkGetInstanceProcAddr findBelow;
static PFN_vkGetDeviceProcAddr findBelowOnDevice;
static PFN_vkGetPhysicalDeviceFeatures2 getFeaturesBelow;
static PFN_vkCreateDevice createDeviceBelow;

/// Takes this layer's link off the loader's list.
template <typename Info>
static auto *takeLink(const void *chain, VkStructureType type) {
  auto *info = static_cast<Info *>(const_cast<void *>(chain));
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
    info = static_cast<Info *>(const_cast<void *>(info->pNext));
  auto *link = info->u.pLayerInfo;
  info->u.pLayerInfo = link->pNext;
  return link;
}

static VkResult createInstance(const VkInstanceCreateInfo *info,
                               const VkAllocationCallbacks *allocator,
                               VkInstance *instance) {
  findBelow = takeLink<VkLayerInstanceCreateInfo>(
                  info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                  ->pfnNextGetInstanceProcAddr;
  VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      findBelow(nullptr, "vkCreateInstance"))(info, allocator, instance);
  if (result != VK_SUCCESS)
    return result;
  getFeaturesBelow = reinterpret_cast<PFN_vkGetPhysicalDeviceFeatures2>(
      findBelow(*instance, "vkGetPhysicalDeviceFeatures2"));
  createDeviceBelow = reinterpret_cast<PFN_vkCreateDevice>(
      findBelow(*instance, "vkCreateDevice"));
  return result;
}

static VkResult createDevice(VkPhysicalDevice physical,
                             const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator,
                             VkDevice *device) {
  findBelowOnDevice =
      takeLink<VkLayerDeviceCreateInfo>(
          info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
          ->pfnNextGetDeviceProcAddr;
  return createDeviceBelow(physical, info, allocator, device);
}

static void getFeatures(VkPhysicalDevice physical,
                        VkPhysicalDeviceFeatures2 *features) {
  getFeaturesBelow(physical, features);
  features->features.shaderFloat64 = VK_FALSE;
}

extern "C" PFN_vkVoidFunction findOnDevice(VkDevice device, const char *name) {
  return findBelowOnDevice(device, name);
}

extern "C" PFN_vkVoidFunction findOnInstance(VkInstance instance,
                                             const char *name) {
  std::string_view expected = name;
  if (expected == "vkCreateInstance")
    return reinterpret_cast<PFN_vkVoidFunction>(createInstance);
  if (expected == "vkCreateDevice")
    return reinterpret_cast<PFN_vkVoidFunction>(createDevice);
  if (expected == "vkGetPhysicalDeviceFeatures2")
    return reinterpret_cast<PFN_vkVoidFunction>(getFeatures);
  return findBelow ? findBelow(instance, name) : nullptr;
}
