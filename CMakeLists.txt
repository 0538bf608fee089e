cmake_minimum_required(VERSION 3.21)
project(scoii VERSION 0.1.0 DESCRIPTION "A database for indoor movement" LANGUAGES C)

option(SCOII_TESTS "Build the tests" OFF)
option(SCOII_BENCH "Build the benchmark's programs" OFF)
option(SCOII_WERROR "Make the compiler's warnings errors" OFF)
set(SCOII_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

include(cmake/Compiler.cmake)
include(cmake/Resources.cmake)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0 gio-2.0)

if(SCOII_SANITIZE STREQUAL thread)
  include(tests/tools/tsan-sync.cmake)
endif()

add_subdirectory(proto)
add_subdirectory(thrift)
add_subdirectory(common)
link_libraries(scoii-common)
add_subdirectory(service)
add_subdirectory(client)
add_subdirectory(deploy/package)

if(SCOII_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
if(SCOII_BENCH OR SCOII_TESTS)
  add_subdirectory(tests/bench)
endif()
