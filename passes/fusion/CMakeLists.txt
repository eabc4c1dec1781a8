hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Fusion")

hlo_sources(
  Attention.cpp
  BlockedAccumulator.cpp
  DrawKernels.cpp
  Element.cpp
  FormAttention.cpp
  FormLaunches.cpp
  FuseKernels.cpp
  GroupLaunches.cpp
  InlineTargetVariants.cpp
  KeyRanges.cpp
  LimitBranches.cpp
  NameKernels.cpp
  OnlineSoftmax.cpp
  ScoreGraph.cpp
  ScoreLaunches.cpp
  Sites.cpp
  SplitReductions.cpp
  Streams.cpp
  UnrollShortLoops.cpp)
