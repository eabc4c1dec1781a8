hlo_sources(
  Instrument.cpp
  KernelInfo.cpp
  ProfileReport.cpp
  Profiler.cpp
  SourceLines.cpp
  Timeline.cpp
  INTO MLIRHLODriver)
