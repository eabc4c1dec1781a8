hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name PortableImpl")

hlo_sources(
  Compatibility.cpp
  Defaults.cpp
  DropShardings.cpp
  Passes.cpp
  ScaledDot.cpp
  StablehloToVhlo.cpp
  VhloToStablehlo.cpp)
