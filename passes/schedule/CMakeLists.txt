hlo_sources(
  ChooseSchedules.cpp
  DictionaryReader.cpp
  KernelKey.cpp
  PluginSchedulers.cpp
  TuningFile.cpp)
