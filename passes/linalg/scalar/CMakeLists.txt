hlo_sources(
  ComplexMath.cpp
  Convert.cpp
  ResultAccuracy.cpp
  ScalarOps.cpp
  SpecialFunctions.cpp
  TensorExpr.cpp)
