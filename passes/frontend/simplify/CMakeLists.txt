hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name SimplifyImpl")

hlo_sources(
  Arithmetic.cpp
  BoundedShapes.cpp
  Composites.cpp
  ControlFlow.cpp
  Deprecated.cpp
  Dynamism.cpp
  EqualSizes.cpp
  Evaluate.cpp
  Extensions.cpp
  Identities.cpp
  Inline.cpp
  Matchers.cpp
  Movement.cpp
  Passes.cpp
  Refine.cpp
  ShapeToStablehlo.cpp
  Signless.cpp
  Simplifier.cpp)

# The namespaces that these use have names in common with the other files'.
set_source_files_properties(ShapeToStablehlo.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
