hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name LLVMStage")

hlo_sources(
  CodeGen.cpp
  ConvertToLLVM.cpp
  CpuOptions.cpp
  FenceMaskedLoads.cpp
  LaunchToLoops.cpp
  LowerAsserts.cpp
  LowerToBranches.cpp
  MoveBFloatsAsBits.cpp
  Pipeline.cpp
  SplitLongFunctions.cpp)

# The namespaces that these use have names in common with the other files'.
set_source_files_properties(CpuOptions.cpp SplitLongFunctions.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
