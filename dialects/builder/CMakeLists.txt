# Apart from MLIRHLO, so that loading the plugin does not pay for it.
add_library(MLIRHLOBuilder SHARED)
target_link_libraries(MLIRHLOBuilder PUBLIC MLIRHLO)

set(HLO_TABLEGEN_EXE hlo-tblgen)
set(HLO_TABLEGEN_TARGET hlo-tblgen)
set(includes EXTRA_INCLUDES ${PROJECT_SOURCE_DIR} ${MLIR_INCLUDE_DIRS})
foreach(name Chlo Mhlo Stablehlo)
  string(TOLOWER ${name} dialect)
  set(LLVM_TARGET_DEFINITIONS
    ${PROJECT_SOURCE_DIR}/dialects/${dialect}/${name}Ops.td)
  tablegen(HLO ${name}Builder.h.inc -gen-builder-decls ${includes})
  tablegen(HLO ${name}Builder.cpp.inc -gen-builder-defs ${includes})
endforeach()

add_custom_target(hlo-builder-generated DEPENDS ${TABLEGEN_OUTPUT})

hlo_sources(Builder.cpp Ops.cpp INTO MLIRHLOBuilder)
add_dependencies(${HLO_OBJECTS} hlo-builder-generated)
