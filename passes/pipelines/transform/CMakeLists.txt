hlo_tablegen(PatternOps.td
  PatternOps.h.inc -gen-op-decls
  PatternOps.cpp.inc -gen-op-defs)

hlo_sources(Extension.cpp)
