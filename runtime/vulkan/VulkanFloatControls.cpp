#include "runtime/vulkan/VulkanFloatControls.h"

#include "runtime/gpu/Backend.h"

#include <algorithm>

namespace {
/// An execution mode with its capability, by their numbers in SPIR-V.
struct FloatControl {
  uint32_t mode, capability;
  VkShaderFloatControlsIndependence independence;
  VkBool32 has16, has32, has64;

  /// Widths that are not independent must all have the mode, or all lack it.
  bool isSupported(uint32_t width) const {
    if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE)
      return has16 && has32 && has64;
    if (width == 32)
      return has32;
    if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY)
      return has16 && has64;
    return width == 16 ? has16 : has64;
  }
};
} // namespace

std::vector<uint32_t> hlo_runtime::dropUnsupportedFloatControls(
    std::span<const uint32_t> words,
    const VkPhysicalDeviceFloatControlsProperties &device) {
  constexpr size_t kHeaderWords = 5;
  // The first word of an instruction holds its word count and its opcode.
  constexpr uint32_t kOpExecutionMode = 4 << 16 | 16,
                     kOpCapability = 2 << 16 | 17;
  const FloatControl controls[] = {
      {4459, 4464, device.denormBehaviorIndependence,
       device.shaderDenormPreserveFloat16, device.shaderDenormPreserveFloat32,
       device.shaderDenormPreserveFloat64},
      {4461, 4466, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
       device.shaderSignedZeroInfNanPreserveFloat16,
       device.shaderSignedZeroInfNanPreserveFloat32,
       device.shaderSignedZeroInfNanPreserveFloat64},
      {4462, 4467, device.roundingModeIndependence,
       device.shaderRoundingModeRTEFloat16, device.shaderRoundingModeRTEFloat32,
       device.shaderRoundingModeRTEFloat64}};

  std::vector<uint32_t> kept;
  for (size_t count; !words.empty(); words = words.subspan(count)) {
    count = kept.empty() ? kHeaderWords : words[0] >> 16;
    if (count == 0 || count > words.size())
      throw DeviceError("a SPIR-V module of the program is corrupt");
    auto rejects = [&](const FloatControl &control) {
      if (words[0] == kOpExecutionMode)
        return words[2] == control.mode && !control.isSupported(words[3]);
      return words[0] == kOpCapability && words[1] == control.capability &&
             !control.isSupported(16) && !control.isSupported(32) &&
             !control.isSupported(64);
    };
    if (std::ranges::none_of(controls, rejects))
      kept.insert(kept.end(), words.begin(), words.begin() + count);
  }
  return kept;
}
