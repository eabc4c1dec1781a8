if(NOT HLO_VULKAN)
  target_sources(hlo_runtime PRIVATE Unavailable.cpp)
  return()
endif()

# Only the header: the loader is opened with the device.
find_path(HLO_VULKAN_INCLUDE_DIR vulkan/vulkan.h REQUIRED)
target_include_directories(hlo_runtime SYSTEM PRIVATE ${HLO_VULKAN_INCLUDE_DIR})
target_sources(hlo_runtime PRIVATE VulkanBackend.cpp VulkanFloatControls.cpp)
