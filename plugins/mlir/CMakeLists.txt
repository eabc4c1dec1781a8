# A plugin is a stub that links nothing, so that any mlir-opt can open it and
# be told whether it fits. The entry points are in the library behind it.
foreach(name HLO ROCDL)
  string(REPLACE HLOHLO HLO library MLIRHLO${name})
  hlo_sources(${name}.cpp INTO ${library})
  add_library(${name}Plugin MODULE Stub.cpp)
  set_target_properties(${name}Plugin PROPERTIES PREFIX "")
  target_link_libraries(${name}Plugin PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(${name}Plugin PRIVATE
    PLUGIN_NAME="${name}"
    PLUGIN_VERSION="${PROJECT_VERSION}"
    PLUGIN_LIBRARY="$<TARGET_FILE_NAME:${library}>"
    PLUGIN_LLVM_MAJOR=${LLVM_VERSION_MAJOR}
    PLUGIN_LLVM_MINOR=${LLVM_VERSION_MINOR})
  add_dependencies(${name}Plugin ${library})
endforeach()
