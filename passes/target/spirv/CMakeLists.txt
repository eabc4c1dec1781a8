hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Vulkan")

hlo_sources(
  Expansions.cpp
  KernelsToSPIRV.cpp
  Patterns.cpp
  Serialize.cpp
  SubByteTypes.cpp)
