hlo_sources(
  Backend.cpp
  DeviceChecks.cpp
  DeviceCode.cpp
  Files.cpp
  MathOps.cpp
  Policy.cpp
  Settings.cpp
  SubgroupOps.cpp
  INTO MLIRHLOROCDL)
