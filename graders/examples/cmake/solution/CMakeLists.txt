cmake_minimum_required(VERSION 3.22...4.4)
project(circle CXX)
add_executable(main circle.cpp)
