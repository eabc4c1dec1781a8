# The package mlir_hlo, laid out in build/python as it is in the wheel.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

set(package ${CMAKE_CURRENT_BINARY_DIR}/mlir_hlo)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS mlir_hlo/*.*)
foreach(source ${sources})
  configure_file(${source} ${package} COPYONLY)
endforeach()

# What the wheel's metadata tells torch.compile.
file(CONFIGURE OUTPUT mlir_hlo_plugins.dist-info/entry_points.txt CONTENT
  "[torch_dynamo_backends]\nhlo = mlir_hlo.torch:compile_graph\n")
file(CONFIGURE OUTPUT mlir_hlo_plugins.dist-info/METADATA CONTENT
  "Metadata-Version: 2.1\nName: mlir-hlo-plugins\nVersion: ${PROJECT_VERSION}\n")

set(HLO_TABLEGEN_EXE hlo-tblgen)
set(HLO_TABLEGEN_TARGET hlo-tblgen)
set(includes EXTRA_INCLUDES ${PROJECT_SOURCE_DIR} ${MLIR_INCLUDE_DIRS})
foreach(name Chlo Mhlo Stablehlo)
  string(TOLOWER ${name} dialect)
  set(LLVM_TARGET_DEFINITIONS
    ${PROJECT_SOURCE_DIR}/dialects/${dialect}/${name}Ops.td)
  tablegen(HLO mlir_hlo/${dialect}.py -gen-builder-python ${includes})
  tablegen(HLO ${name}Bindings.inc -gen-builder-bindings ${includes})
endforeach()
add_custom_target(hlo-python-generated DEPENDS ${TABLEGEN_OUTPUT})

nanobind_add_module(_native STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS)
hlo_sources(native/Arrays.cpp native/Buffers.cpp native/Builders.cpp
  native/Functions.cpp native/Modules.cpp INTO _native)
add_dependencies(${HLO_OBJECTS} hlo-builder-generated hlo-python-generated)
target_include_directories(${HLO_OBJECTS} SYSTEM PRIVATE
  ${Python_INCLUDE_DIRS} ${nanobind_DIR}/../include)
# These select the stable ABI, which Python has from 3.12 on.
target_compile_definitions(${HLO_OBJECTS} PRIVATE
  $<TARGET_PROPERTY:_native,COMPILE_DEFINITIONS>)
get_property(targets DIRECTORY PROPERTY BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX ^nanobind)
set_target_properties(${targets} PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
target_link_libraries(_native PRIVATE MLIRHLOBuilder MLIRHLODriver)
set_target_properties(_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/lib;${LLVM_LIBRARY_DIR}")

if(SKBUILD)
  install(TARGETS _native DESTINATION . COMPONENT run-time)
  install(DIRECTORY ${package}/ DESTINATION . COMPONENT run-time
    FILES_MATCHING PATTERN *hlo.py)
endif()
