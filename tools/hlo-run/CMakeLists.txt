# hlo-tune loads and calls programs in the same way.
add_library(hlo-runner STATIC)
hlo_sources(
  Binding.cpp
  HostQueue.cpp
  InputFlags.cpp
  Inputs.cpp
  Invocation.cpp
  Outputs.cpp
  Program.cpp
  Ranks.cpp
  Runner.cpp
  INTO hlo-runner)
target_link_libraries(hlo-runner PUBLIC MLIRHLODriver)

add_executable(hlo-run)
hlo_sources(Main.cpp INTO hlo-run)
target_link_libraries(hlo-run PRIVATE hlo-runner)
