hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name ClassicBuffer")

hlo_sources(
  Accesses.cpp
  Clustering.cpp
  CycleDetector.cpp
  DiscRal.cpp
  EquivalentOps.cpp
  Formula.cpp
  FuseLinalg.cpp
  HloToLhlo.cpp
  LhloFusion.cpp
  LhloToHlo.cpp
  LhloToLoops.cpp
  LibraryEquivalents.cpp
  Loops.cpp
  MhloFusion.cpp
  TensorLoad.cpp)
