cmake_minimum_required(VERSION 4.4)
project(own-lowering CXX)

find_package(HLO REQUIRED)
add_hlo_plugin(FastTanh FastTanh.cpp)
