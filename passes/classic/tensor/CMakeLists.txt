hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name ClassicTensor")

hlo_sources(
  BroadcastPropagation.cpp
  ControlFlow.cpp
  Elementwise.cpp
  InferShapedTypeMethods.cpp
  RankSpecialization.cpp
  SpecialCases.cpp)
