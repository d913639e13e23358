cmake_minimum_required(VERSION 3.22)
project(shohin VERSION 0.1.0 DESCRIPTION "A small, fast engine for vision networks" LANGUAGES CXX)

option(SHOHIN_BUILD_TESTS "Build the tests, examples and benchmark tools" ${PROJECT_IS_TOP_LEVEL})
option(SHOHIN_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Options structs leave fields to their defaults, and GCC 12 sees overlaps in std::string's operator+.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    $<$<BOOL:${SHOHIN_WARNINGS_AS_ERRORS}>:-Werror>)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Kernels.cmake)
add_subdirectory(src)

if(SHOHIN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

include(cmake/Onnx.cmake OPTIONAL)
