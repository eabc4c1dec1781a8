hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Simt")

hlo_sources(Buffers.cpp GpuTargetInfo.cpp)
