hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Partition")

hlo_sources(Annotate.cpp Graph.cpp Gspmd.cpp Halos.cpp LocalOps.cpp Mesh.cpp
  Passes.cpp Plans.cpp Propagate.cpp Rules.cpp ShardBuilder.cpp ShardGrid.cpp
  SplitShards.cpp)
