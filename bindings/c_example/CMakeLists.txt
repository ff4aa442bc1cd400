cmake_minimum_required(VERSION 3.18)
project(max_cut LANGUAGES C)

find_package(qboost 0.1 REQUIRED)
add_executable(max_cut max_cut.c)
target_link_libraries(max_cut PRIVATE qboost::qboost)
