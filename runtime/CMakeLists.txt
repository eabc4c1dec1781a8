# All that a compiled program needs. It links neither MLIR nor LLVM.
find_package(Threads REQUIRED)

add_library(hlo_runtime SHARED
  Buffer.cpp
  CInterface.cpp
  Device.cpp
  Event.cpp
  Executable.cpp
  Guard.cpp
  Invocation.cpp
  Locks.cpp
  MemRef.cpp
  Signature.cpp
  Stream.cpp
  cpu/Allocator.cpp
  cpu/Caches.cpp
  cpu/CpuFeatures.cpp
  cpu/HostDevice.cpp
  cpu/ResourceLimits.cpp
  cpu/Parallel.cpp
  cpu/RandomStates.cpp
  cpu/Scratch.cpp
  cpu/Tables.cpp
  cpu/ThreadPool.cpp
  cuda/CudaBackend.cpp
  gpu/EntryPoints.cpp
  gpu/GpuDevice.cpp
  gpu/LaunchQueue.cpp
  hip/HipBackend.cpp)
target_include_directories(hlo_runtime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(hlo_runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Results, error texts and exit handlers outlive the library that caused them.
# So the runtime stays loaded, and unloading a library calls hlo_trim.
target_link_options(hlo_runtime PRIVATE LINKER:-z,nodelete)
# Programs spend their time here, whatever the build type of the compiler.
target_compile_options(hlo_runtime PRIVATE -O2)

add_subdirectory(collectives)
add_subdirectory(library)
add_subdirectory(vulkan)
