// Takes the place of VulkanBackend.cpp in a build without Vulkan.

#include "runtime/gpu/Backend.h"

std::unique_ptr<hlo_runtime::GpuBackend> hlo_runtime::openVulkanBackend(int) {
  throw DeviceError("this build has no Vulkan; configure with -DHLO_VULKAN=ON");
}
