hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Composite")

hlo_sources(
  ConditionalLowerings.cpp
  CpuPipeline.cpp
  GpuPipelines.cpp
  Overrides.cpp
  PipelineRegistry.cpp
  Pipelines.cpp
  Registration.cpp
  ResumedInput.cpp
  StablehloToLinalg.cpp
  Stages.cpp)
