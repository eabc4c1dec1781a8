hlo_sources(
  Captures.cpp
  EmitAccesses.cpp
  EmitKernels.cpp
  EmitLoops.cpp
  Emitter.cpp
  Lanes.cpp)
