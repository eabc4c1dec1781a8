hlo_sources(Builtins.cpp FieldReader.cpp HloBytecode.cpp)
