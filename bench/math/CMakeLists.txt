add_executable(hlo-ulp)
hlo_sources(Ulp.cpp INTO hlo-ulp)
target_link_libraries(hlo-ulp PRIVATE MLIRHLODriver)
