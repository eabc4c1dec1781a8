hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Library")

hlo_sources(
  BoundFunctions.cpp
  Checks.cpp
  CustomCalls.cpp
  ExternalCalls.cpp
  Fft.cpp
  JaxCalls.cpp
  SortKeys.cpp
  Sorts.cpp
  XlaCalls.cpp)
