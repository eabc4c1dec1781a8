add_library(hlo_emulator STATIC)
target_link_libraries(hlo_emulator PRIVATE MLIRHLOROCDL)
if(NOT HLO_EMULATOR)
  target_sources(hlo_emulator PRIVATE Unavailable.cpp)
  return()
endif()

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
target_link_libraries(hlo_emulator PRIVATE Boost::context)

# Kernels spend their time in these files, whatever the build type.
set(hot AsyncCopies.cpp Mbarriers.cpp Memory.cpp Services.cpp Statistics.cpp
  WarpgroupOps.cpp WarpOps.cpp WaveOps.cpp Workgroup.cpp)
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O2)

# No precompiled header: MLIR's Value and Type would hide LLVM's.
set(translation AmdIntrinsics.cpp HopperIntrinsics.cpp NvidiaIntrinsics.cpp
  Program.cpp Translator.cpp)
set_source_files_properties(${translation} PROPERTIES UNITY_GROUP translation)
set_target_properties(hlo_emulator PROPERTIES
  UNITY_BUILD ${HLO_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
target_sources(hlo_emulator PRIVATE ${hot} ${translation} Emulator.cpp Report.cpp)
