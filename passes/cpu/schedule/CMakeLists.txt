hlo_sources(
  BlockAccumulations.cpp
  PackConstants.cpp
  RegisterTile.cpp
  Schedule.cpp
  ScheduleKernels.cpp
  Tiling.cpp
  VerifySchedule.cpp)
