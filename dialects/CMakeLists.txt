# hlo_dialect(Name SHARDS n [TYPES] [ATTRS]
#             [INCLUDES header...] SOURCES file...)
# Generates and builds the dialect that NameOps.td describes. Its op
# definitions are compiled in n files, which see the given headers.
function(hlo_dialect name)
  cmake_parse_arguments(ARG "TYPES;ATTRS" SHARDS "INCLUDES;SOURCES" ${ARGN})
  get_filename_component(dialect ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(shards --op-shard-count=${ARG_SHARDS})
  set(outputs
    ${name}Dialect.h.inc "-gen-dialect-decls -dialect=${dialect}"
    ${name}Dialect.cpp.inc "-gen-dialect-defs -dialect=${dialect}"
    ${name}Ops.h.inc "-gen-op-decls ${shards}"
    ${name}Ops.cpp.inc "-gen-op-defs ${shards}")
  if(ARG_ATTRS)
    list(APPEND outputs
      ${name}Attrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=${dialect}"
      ${name}Attrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=${dialect}")
  endif()
  if(ARG_TYPES)
    list(APPEND outputs
      ${name}Types.h.inc "-gen-typedef-decls -typedefs-dialect=${dialect}"
      ${name}Types.cpp.inc "-gen-typedef-defs -typedefs-dialect=${dialect}")
  endif()
  hlo_tablegen(${name}Ops.td ${outputs})

  list(APPEND ARG_INCLUDES dialects/hlo/Assembly.h dialects/${dialect}/${name}Ops.h)
  list(TRANSFORM ARG_INCLUDES REPLACE ".+" "#include \"\\0\"")
  list(JOIN ARG_INCLUDES "\n" includes)
  math(EXPR last "${ARG_SHARDS} - 1")
  foreach(shard RANGE ${last})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}Ops${shard}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
@includes@
using namespace mlir;
using namespace mlir::hlo;
#define GET_OP_DEFS_@shard@
#include "dialects/@dialect@/@name@Ops.cpp.inc"
]])
    list(APPEND ARG_SOURCES ${source})
  endforeach()
  hlo_sources(${ARG_SOURCES})
endfunction()

add_subdirectory(check)
add_subdirectory(hlo)
add_subdirectory(stablehlo)
add_subdirectory(mhlo)
add_subdirectory(chlo)
add_subdirectory(lmhlo)
add_subdirectory(lmhlo_gpu)
add_subdirectory(disc_ral)
hlo_sources(Registration.cpp)
add_subdirectory(kernel)
add_subdirectory(bytecode)
add_subdirectory(sdy)
add_subdirectory(vhlo)
