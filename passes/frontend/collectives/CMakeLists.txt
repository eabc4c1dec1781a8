hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Collective")

hlo_sources(Carriers.cpp Grid.cpp HostTransfers.cpp LowerCollectives.cpp
  RaggedAllToAll.cpp)
