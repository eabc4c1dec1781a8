# Finds the stock MLIR and defines how this project's directories are built.

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
list(APPEND CMAKE_INSTALL_RPATH ${LLVM_LIBRARY_DIR})

# Only the shared libMLIR may be linked: a static copy has TypeIDs of its own.
add_library(hlo-mlir INTERFACE)
target_link_libraries(hlo-mlir INTERFACE MLIR LLVM)
target_include_directories(hlo-mlir SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
target_include_directories(hlo-mlir INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

# The two libraries behind the plugins. MLIRHLOROCDL knows nothing of HLO.
add_library(MLIRHLOROCDL SHARED)
add_library(MLIRHLO SHARED)
target_link_libraries(MLIRHLOROCDL PUBLIC hlo-mlir)
target_link_libraries(MLIRHLO PUBLIC MLIRHLOROCDL)
foreach(library MLIRHLO MLIRHLOROCDL)
  # Calls bound at link time keep the host's start-up short.
  target_link_options(${library} PRIVATE
    LINKER:-z,defs LINKER:-Bsymbolic-functions)
endforeach()

add_custom_target(hlo-generated)

# hlo_tablegen(FILE.td OUTPUT "ARGS" [OUTPUT "ARGS"]...)
function(hlo_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  while(ARGN)
    list(POP_FRONT ARGN output arguments)
    separate_arguments(arguments)
    tablegen(MLIR ${output} ${arguments}
      EXTRA_INCLUDES ${PROJECT_SOURCE_DIR} ${MLIR_INCLUDE_DIRS})
  endwhile()
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}
    ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(hlo-generated ${name})
endfunction()

add_library(hlo-pch OBJECT cmake/pch/Empty.cpp)
target_link_libraries(hlo-pch PRIVATE hlo-mlir)
target_precompile_headers(hlo-pch PRIVATE cmake/pch/Upstream.h)

# hlo_sources(FILE... [INTO target])
# Compiles the current directory's files into MLIRHLO, or into another target,
# and sets HLO_OBJECTS to their object library. They form one translation unit,
# since GCC spends seconds on MLIR's templates in each, precompiled or not. So
# the names that are local to files must differ within a directory.
function(hlo_sources)
  cmake_parse_arguments(ARG "" INTO "" INTO MLIRHLO ${ARGN})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(MAKE_C_IDENTIFIER ${name}-${ARG_INTO} name)
  add_library(${name} OBJECT ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD ${HLO_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PRIVATE hlo-mlir)
  target_precompile_headers(${name} REUSE_FROM hlo-pch)
  add_dependencies(${name} hlo-generated)
  target_sources(${ARG_INTO} PRIVATE $<TARGET_OBJECTS:${name}>)
  set(HLO_OBJECTS ${name} PARENT_SCOPE)
endfunction()
