hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name CpuKernel")

hlo_sources(Dependence.cpp Target.cpp)
