cmake_minimum_required(VERSION 3.25)
project(OwnPass LANGUAGES CXX)

find_package(Fuselens REQUIRED)

add_executable(own-pass main.cpp)
target_link_libraries(own-pass PRIVATE Fuselens::core)
