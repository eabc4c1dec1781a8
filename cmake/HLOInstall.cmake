# The install tree has the layout of the build tree, and can be moved: every
# file finds the others by its own place.

include(CMakePackageConfigHelpers)

install(TARGETS MLIRHLO MLIRHLOROCDL HLOPlugin ROCDLPlugin
  LIBRARY DESTINATION lib COMPONENT run-time)
if(NOT HLO_TOOLS)
  return()
endif()

install(TARGETS MLIRHLOBuilder MLIRHLODriver hlo_runtime hlo_preload hlo-compile
  hlo-lsp-server hlo-reduce hlo-run hlo-tune mlir-hlo-opt
  RUNTIME DESTINATION bin COMPONENT run-time
  LIBRARY DESTINATION lib COMPONENT run-time)
install(DIRECTORY docs/man/ DESTINATION share/man/man1 COMPONENT run-time)
install(DIRECTORY examples DESTINATION share/${PROJECT_NAME}
  COMPONENT run-time PATTERN __pycache__ EXCLUDE)

# The headers that the docs name. What they include is installed with them, and
# the rest is private.
set(headers
  compiler/Compiler.h
  compiler/CompilerPool.h
  compiler/Target.h
  dialects/Registration.h
  dialects/builder/Chlo.h
  dialects/builder/Mhlo.h
  dialects/builder/Stablehlo.h
  dialects/check/CheckOps.h
  dialects/disc_ral/DiscRalOps.h
  dialects/kernel/KernelOps.h
  dialects/lmhlo/LmhloOps.h
  dialects/lmhlo_gpu/LmhloGpuOps.h
  dialects/sdy/SdyOps.h
  passes/gpu/GpuTargetInfo.h
  passes/linalg/Decompose.h
  passes/linalg/Passes.h
  passes/linalg/SignlessTypes.h
  passes/pipelines/Overrides.h
  passes/pipelines/Registration.h
  passes/pipelines/Stages.h
  passes/schedule/PluginSchedulers.h
  passes/support/Nests.h
  passes/target/gpu_common/ModulePass.h
  passes/target/math/Expr.h
  passes/target/rocdl/Lowering.h
  runtime/Executable.h
  runtime/HostTransfers.h
  runtime/Runtime.h
  runtime/gpu/Backend.h
  runtime/library/Context.h)
set(installed)
while(headers)
  list(POP_FRONT headers header)
  if(header IN_LIST installed)
    continue()
  endif()
  list(APPEND installed ${header})
  set(path ${PROJECT_BINARY_DIR}/${header})
  if(NOT header MATCHES "[.]inc$")
    set(path ${PROJECT_SOURCE_DIR}/${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(STRINGS ${path} includes REGEX "^#include \"(compiler|dialects|passes|runtime)/")
    list(TRANSFORM includes REPLACE "#include \"(.*)\".*" "\\1")
    list(APPEND headers ${includes})
  endif()
  cmake_path(GET header PARENT_PATH parent)
  install(FILES ${path} DESTINATION include/${PROJECT_NAME}/${parent}
    COMPONENT development)
endwhile()

set(package ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/HLOConfig.cmake.in ${package}/HLOConfig.cmake @ONLY)
write_basic_package_version_file(${package}/HLOConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${package}/ DESTINATION lib/cmake/HLO COMPONENT development)
