hlo_sources(Lowering.cpp Passes.cpp Ptx.cpp)
