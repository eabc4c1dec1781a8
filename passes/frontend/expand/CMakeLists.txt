hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Expand")

hlo_sources(
  ChloBroadcasts.cpp
  ChloFunctions.cpp
  ChloStructured.cpp
  LegalizeChlo.cpp
  Quantization.cpp
  ShapeTypes.cpp
  Shapes.cpp
  StructureBranches.cpp)
