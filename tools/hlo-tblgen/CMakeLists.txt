# The one program that links MLIR statically: libMLIR has no TableGen library.
add_executable(hlo-tblgen Builders.cpp Reference.cpp hlo-tblgen.cpp)
target_include_directories(hlo-tblgen SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_include_directories(hlo-tblgen PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(hlo-tblgen PRIVATE MLIRTableGen $<TARGET_FILE:LLVMTableGen> LLVM)
set_target_properties(hlo-tblgen PROPERTIES UNITY_BUILD ${HLO_UNITY_BUILD})
