target_sources(hlo_runtime PRIVATE Collectives.cpp HostTransfers.cpp Launch.cpp)
if(NOT HLO_MPI)
  target_sources(hlo_runtime PRIVATE Unavailable.cpp)
  return()
endif()

# Only the header: the library itself is opened by the first collective.
find_path(HLO_MPI_INCLUDE_DIR openmpi/mpi.h REQUIRED)
target_include_directories(hlo_runtime SYSTEM PRIVATE
  ${HLO_MPI_INCLUDE_DIR}/openmpi)

target_sources(hlo_runtime PRIVATE World.cpp)
