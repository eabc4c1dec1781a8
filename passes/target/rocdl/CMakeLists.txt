hlo_tablegen(TransformOps.td
  TransformOps.h.inc -gen-op-decls
  TransformOps.cpp.inc -gen-op-defs)

hlo_sources(
  Binaries.cpp
  Checks.cpp
  Chip.cpp
  CodeObject.cpp
  Conventions.cpp
  Lowering.cpp
  MatrixOps.cpp
  Passes.cpp
  Target.cpp
  ThreadOps.cpp
  INTO MLIRHLOROCDL)

set(HLO_DEVICE_LIBS_DIR /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode
  CACHE PATH "Where the system keeps AMD's ocml.bc and ockl.bc")
target_compile_definitions(${HLO_OBJECTS} PRIVATE
  HLO_DEVICE_LIBS_DIR="${HLO_DEVICE_LIBS_DIR}"
  HLO_LLVM_TOOLS_DIR="${LLVM_TOOLS_BINARY_DIR}")

# A transform extension links against the stock MLIR only without assertions.
add_library(hlo-rocdl-registration OBJECT Registration.cpp)
target_link_libraries(hlo-rocdl-registration PRIVATE hlo-mlir)
target_compile_definitions(hlo-rocdl-registration PRIVATE NDEBUG)
add_dependencies(hlo-rocdl-registration hlo-generated)
target_sources(MLIRHLOROCDL PRIVATE $<TARGET_OBJECTS:hlo-rocdl-registration>)
