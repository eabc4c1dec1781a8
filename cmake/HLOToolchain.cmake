# The compiler's version and flags, and the C++ library that binaries need.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}, "
    "but this project needs GCC 16. Set CC and CXX to it, or to clang 22.")
endif()

# cmake --compile-no-warning-as-error overrides this.
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
add_compile_options(-Wall -fno-semantic-interposition)
# Without this, ccache cannot reuse what was built on a precompiled header.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
# Once it has inlined LLVM's containers, GCC reports paths that cannot be taken.
# Which ones depends on the optimization level.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  foreach(warning array-bounds dangling-pointer free-nonheap-object nonnull
      maybe-uninitialized restrict stringop-overflow stringop-overread
      uninitialized use-after-free)
    add_compile_options(-Wno-${warning})
  endforeach()
endif()

# A binary from GCC 16 must load beside the stock MLIR, with the distribution's
# older libstdc++. So that one is linked first, and only the functions that it
# lacks come from GCC's static library.
file(GLOB versions /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libstdc++.so.6.*)
list(SORT versions COMPARE NATURAL)
list(POP_FRONT versions oldest)
set(HLO_SYSTEM_LIBSTDCXX "${oldest}"
  CACHE FILEPATH "The oldest libstdc++ that the binaries must load with")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND HLO_SYSTEM_LIBSTDCXX)
  add_link_options(-nostdlib++ LINKER:--exclude-libs,libstdc++.a)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES
    " ${HLO_SYSTEM_LIBSTDCXX} -l:libstdc++.a -lm")
endif()
