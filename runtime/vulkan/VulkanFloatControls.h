// Fits the floating-point execution modes of a shader to a device.

#ifndef HLO_RUNTIME_VULKAN_VULKANFLOATCONTROLS_H
#define HLO_RUNTIME_VULKAN_VULKANFLOATCONTROLS_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#include <span>
#include <vector>

namespace hlo_runtime {
/// Returns the SPIR-V module `words` without the modes that `device` cannot
/// set, as a module that has one is invalid there.
std::vector<uint32_t> dropUnsupportedFloatControls(
    std::span<const uint32_t> words,
    const VkPhysicalDeviceFloatControlsProperties &device);
} // namespace hlo_runtime

#endif // HLO_RUNTIME_VULKAN_VULKANFLOATCONTROLS_H
