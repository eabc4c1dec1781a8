hlo_tablegen(LmhloGpuEnums.td
  LmhloGpuEnums.h.inc -gen-enum-decls
  LmhloGpuEnums.cpp.inc -gen-enum-defs)
hlo_dialect(LmhloGpu SHARDS 2 ATTRS SOURCES LmhloGpuDialect.cpp)
