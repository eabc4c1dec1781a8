add_library(hlo_preload MODULE)
hlo_sources(Help.cpp Preload.cpp Spelling.cpp INTO hlo_preload)
target_link_libraries(hlo_preload PRIVATE MLIRHLO)

add_executable(mlir-hlo-opt Main.cpp)
target_compile_definitions(mlir-hlo-opt PRIVATE
  STOCK_MLIR_OPT="${LLVM_TOOLS_BINARY_DIR}/mlir-opt")
add_dependencies(mlir-hlo-opt hlo_preload HLOPlugin ROCDLPlugin)
