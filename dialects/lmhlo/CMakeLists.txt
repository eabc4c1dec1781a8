hlo_dialect(Lmhlo SHARDS 2 ATTRS SOURCES LmhloDialect.cpp)
