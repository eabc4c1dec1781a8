hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Math")

hlo_sources(
  Algebraic.cpp
  Approximation.cpp
  Atan2Folder.cpp
  Avx512.cpp
  ExpandMath.cpp
  Exponential.cpp
  Expr.cpp
  Logarithm.cpp
  NarrowFloats.cpp
  Trigonometric.cpp
  INTO MLIRHLOROCDL)
