cmake_minimum_required(VERSION 3.16)
project(circle CXX)
add_executable(main circle.cpp)
