hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Scripted")

hlo_sources(
  BufferOps.cpp
  LowerPacks.cpp
  LowerVectors.cpp
  Panels.cpp
  Passes.cpp
  RaiseVectors.cpp
  ReductionLoops.cpp
  Support.cpp
  Threads.cpp
  TileLaunches.cpp
  TileLoops.cpp
  Workgroups.cpp)
