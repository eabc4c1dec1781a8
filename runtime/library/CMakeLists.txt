# Only the headers: the library itself is opened by the first sort.
find_path(HLO_HIGHWAY_INCLUDE_DIR hwy/contrib/sort/vqsort.h REQUIRED)
target_include_directories(hlo_runtime SYSTEM PRIVATE ${HLO_HIGHWAY_INCLUDE_DIR})

target_sources(hlo_runtime PRIVATE
  BatchedMatrices.cpp Checks.cpp Context.cpp Fft.cpp FftLanes.cpp Lapack.cpp
  SmallMatrices.cpp Sort.cpp)
# g++ vectorizes loops of unknown length only at this level.
set_source_files_properties(Fft.cpp FftLanes.cpp SmallMatrices.cpp Sort.cpp
  TARGET_DIRECTORY hlo_runtime PROPERTIES COMPILE_OPTIONS -O3)

# The kernels of jaxlib that are not LAPACK's.
target_sources(hlo_runtime PRIVATE SparseProduct.cpp Tridiagonal.cpp)
