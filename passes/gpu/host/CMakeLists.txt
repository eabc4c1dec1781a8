hlo_sources(LowerCalls.cpp PlaceBuffers.cpp SpillArguments.cpp)
