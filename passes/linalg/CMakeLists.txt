hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name LinalgLowering")

hlo_sources(
  Collectives.cpp
  Comparators.cpp
  Contraction.cpp
  ControlFlow.cpp
  DataMovement.cpp
  Decompose.cpp
  DotAlgorithm.cpp
  DynamicCustomCalls.cpp
  Elementwise.cpp
  ScansAndScatters.cpp
  ConvolutionPhases.cpp
  Fft.cpp
  FlattenTuples.cpp
  Index.cpp
  Indexing.cpp
  Launches.cpp
  LegalizeToLinalg.cpp
  LinalgBuilder.cpp
  LinalgBuilderLoops.cpp
  LinearAlgebra.cpp
  Lowerings.cpp
  Number.cpp
  Random.cpp
  Reducer.cpp
  Reduction.cpp
  Regions.cpp
  ShapeArithmetic.cpp
  SignlessTypes.cpp
  Sort.cpp
  StablehloToLinalg.cpp
  Window.cpp
  PCH Mhlo)
