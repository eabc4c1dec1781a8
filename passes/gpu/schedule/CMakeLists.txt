hlo_sources(
  AccumulationSchedules.cpp
  Analysis.cpp
  AttentionSchedules.cpp
  Contraction.cpp
  ContractionCosts.cpp
  ContractionSchedules.cpp
  DeviceScalars.cpp
  ElementwiseSchedules.cpp
  FitLaunches.cpp
  GpuScheduler.cpp
  Groups.cpp
  IndependentLoops.cpp
  Launches.cpp
  LongAccumulations.cpp
  LongSorts.cpp
  LowerSorts.cpp
  Matchers.cpp
  MmaIntrinsic.cpp
  MultiOutputFusion.cpp
  NestSchedules.cpp
  Operands.cpp
  RadixSorts.cpp
  ScatterSchedules.cpp
  Schedule.cpp
  Search.cpp
  SelectTf32.cpp
  SlowPaths.cpp
  SmallMatrices.cpp
  SortSchedules.cpp
  SortedScatter.cpp
  Sorts.cpp
  SplitGeneralReductions.cpp)

# The namespaces that these use have names in common with the other files'.
set_source_files_properties(
  LowerSorts.cpp MultiOutputFusion.cpp SmallMatrices.cpp
  SplitGeneralReductions.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
