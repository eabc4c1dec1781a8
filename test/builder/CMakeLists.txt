add_executable(hlo-builder-test)
hlo_sources(BuilderTest.cpp INTO hlo-builder-test)
add_dependencies(${HLO_OBJECTS} hlo-builder-generated)
target_link_libraries(hlo-builder-test PRIVATE MLIRHLOBuilder)
