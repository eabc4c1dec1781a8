if(HLO_PYTHON)
  set(package_python ${Python_EXECUTABLE})
endif()
file(CONFIGURE OUTPUT lit.site.cfg.py @ONLY CONTENT [[
config.build_dir = "@PROJECT_BINARY_DIR@"
config.system_libstdcxx = "@HLO_SYSTEM_LIBSTDCXX@"
config.cmake = "@CMAKE_COMMAND@"
config.package_python = "@package_python@"
config.llvm_tools_dir = "@LLVM_TOOLS_BINARY_DIR@"
config.llvm_library_dir = "@LLVM_LIBRARY_DIR@"
lit_config.load_config(config, "@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg.py")
]])

add_executable(print-matrix-layouts emulator/Inputs/PrintLayouts.cpp)
target_link_libraries(print-matrix-layouts PRIVATE MLIRHLOROCDL)
set_target_properties(print-matrix-layouts PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(test-executables)
hlo_sources(runtime/Inputs/Executables.cpp INTO test-executables)
target_link_libraries(test-executables PRIVATE MLIRHLODriver)
set_target_properties(test-executables PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# One library under both drivers' names, in a directory that only tests search.
add_library(driver-stand-in MODULE drivers/Inputs/StandIn.cpp)
set_target_properties(driver-stand-in PROPERTIES OUTPUT_NAME amdhip64
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
add_custom_command(TARGET driver-stand-in POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libamdhip64.so
    ${CMAKE_CURRENT_BINARY_DIR}/stand-in/libcuda.so.1)

add_library(without-float64 MODULE drivers/Inputs/WithoutFloat64.cpp)
set_target_properties(without-float64 PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)

add_subdirectory(builder)
