add_executable(hlo-tune)
hlo_sources(
  Main.cpp
  ProgressBar.cpp
  SearchSpace.cpp
  Timings.cpp
  Tuner.cpp
  TuningOutput.cpp
  Worker.cpp
  WorkerProcess.cpp
  INTO hlo-tune)
target_link_libraries(hlo-tune PRIVATE hlo-runner)
