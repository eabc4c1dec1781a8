# libhlo_pjrt.so, through which JAX and PJRT's other callers use the compiler.
add_library(hlo_pjrt MODULE)
hlo_sources(
  Api.cpp
  ArrayType.cpp
  Buffer.cpp
  Client.cpp
  Compile.cpp
  Cost.cpp
  Errors.cpp
  Executable.cpp
  ExecutableCache.cpp
  Execute.cpp
  Ffi.cpp
  FfiAttributes.cpp
  ForeignCall.cpp
  Interface.cpp
  Jaxlib.cpp
  MergePartitions.cpp
  Protobuf.cpp
  ScatterWindows.cpp
  Settings.cpp
  ShardingPropagation.cpp
  Shards.cpp
  Transfers.cpp
  INTO hlo_pjrt)
target_compile_definitions(${HLO_OBJECTS} PRIVATE HLO_VERSION="${PROJECT_VERSION}")
target_link_libraries(hlo_pjrt PRIVATE MLIRHLODriver)
target_link_options(hlo_pjrt PRIVATE LINKER:-z,defs LINKER:-Bsymbolic-functions)

# The module that JAX discovers. The wheel takes it from the source tree.
configure_file(${PROJECT_SOURCE_DIR}/python/jax_plugins/hlo.py
  ${PROJECT_BINARY_DIR}/python/jax_plugins/hlo.py COPYONLY)
install(TARGETS hlo_pjrt LIBRARY DESTINATION lib COMPONENT run-time)
if(NOT SKBUILD)
  install(FILES ${PROJECT_SOURCE_DIR}/python/jax_plugins/hlo.py
    DESTINATION python/jax_plugins COMPONENT run-time)
endif()
