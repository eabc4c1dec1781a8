# Loads, compiles and calls programs, for the tools and the Python package.
find_library(HLO_ZIP_LIBRARY zip REQUIRED)

add_library(MLIRHLODriver SHARED)
hlo_sources(
  Array.cpp
  BuildIdentity.cpp
  BytecodeLayout.cpp
  Caller.cpp
  CommandLine.cpp
  Compiler.cpp
  CompilerPool.cpp
  CpuCheck.cpp
  Files.cpp
  Function.cpp
  GpuTargets.cpp
  JaxExport.cpp
  Jit.cpp
  Npy.cpp
  Npz.cpp
  ObjectCode.cpp
  Safetensors.cpp
  Serialization.cpp
  Source.cpp
  Target.cpp
  TinyProgram.cpp
  Values.cpp
  INTO MLIRHLODriver)
add_subdirectory(profile)
target_link_libraries(MLIRHLODriver
  PUBLIC MLIRHLO hlo_runtime PRIVATE hlo_emulator ${HLO_ZIP_LIBRARY})
target_link_options(MLIRHLODriver PRIVATE LINKER:-z,defs)
# For getBuildIdentity.
foreach(library MLIRHLO MLIRHLOROCDL MLIRHLODriver hlo_runtime)
  target_link_options(${library} PRIVATE LINKER:--build-id)
endforeach()

# The namespaces that these use have names in common with the other files', and
# the macros of <link.h> with LLVM's ELF definitions.
set_source_files_properties(BuildIdentity.cpp Caller.cpp Files.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(CONFIGURE OUTPUT Version.h CONTENT [[
#pragma once
namespace mlir::hlo {
constexpr char kVersionText[] =
    "${PROJECT_NAME} ${PROJECT_VERSION}, for MLIR ${LLVM_PACKAGE_VERSION}\n";
}
]])
