# These link only in the sanitized build. See ./dev fuzz.
add_library(hlo-fuzz-support STATIC)
hlo_sources(Context.cpp MutateIR.cpp MutateTokens.cpp INTO hlo-fuzz-support)
target_link_libraries(hlo-fuzz-support PUBLIC MLIRHLODriver)

foreach(source Bytecode Text Values Seeds)
  string(TOLOWER fuzz-${source} name)
  add_executable(${name})
  hlo_sources(${source}.cpp INTO ${name})
  target_link_libraries(${name} PRIVATE hlo-fuzz-support)
  if(NOT source STREQUAL Seeds)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
