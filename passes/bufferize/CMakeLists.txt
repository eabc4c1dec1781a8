hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Bufferize")

hlo_sources(
  Bufferize.cpp
  Buffers.cpp
  DonatedArguments.cpp
  OrderKernels.cpp
  PlanMemory.cpp
  Rematerialize.cpp
  VerifyBuffers.cpp
  VerifyMemoryPlan.cpp)
