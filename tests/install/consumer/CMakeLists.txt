cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(KQ REQUIRED IMPORTED_TARGET libkq)

add_executable(consumer main.c)
target_link_libraries(consumer PkgConfig::KQ)
