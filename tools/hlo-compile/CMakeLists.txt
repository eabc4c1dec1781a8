add_executable(hlo-compile)
hlo_sources(
  CInterface.cpp
  ConstantsObject.cpp
  Link.cpp
  Main.cpp
  INTO hlo-compile)
target_compile_definitions(${HLO_OBJECTS} PRIVATE
  HLO_LINKER="${LLVM_TOOLS_BINARY_DIR}/ld.lld")
target_link_libraries(hlo-compile PRIVATE MLIRHLODriver)
# It includes the system's ELF definitions, and the others LLVM's.
set_source_files_properties(Link.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
