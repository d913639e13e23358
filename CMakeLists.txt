cmake_minimum_required(VERSION 3.22)
project(shohin VERSION 0.1.0 DESCRIPTION "A small, fast engine for vision networks" LANGUAGES C CXX)

option(SHOHIN_RUNTIME_ONLY "Build only libshohin_rt, which needs few packages" OFF)
option(SHOHIN_BUILD_TESTS "Build the tests, examples and benchmark tools" ${PROJECT_IS_TOP_LEVEL})
option(SHOHIN_USE_CCACHE "Use ccache if it is installed. Otherwise headers are precompiled" ON)
option(SHOHIN_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE AND SHOHIN_USE_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Options structs leave fields to their defaults, and GCC 12 sees overlaps in std::string's operator+.
set(warnings -Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
             $<$<BOOL:${SHOHIN_WARNINGS_AS_ERRORS}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")
# For code whose speed does not matter.
set(SHOHIN_QUICK_TO_COMPILE $<$<CONFIG:Release>:-O1>)
# For the runtime: the linker can then drop each function that the C API never reaches.
set(SHOHIN_SMALL_CODE -ffunction-sections -fdata-sections -fno-semantic-interposition -fvisibility-inlines-hidden)

include(GNUInstallDirs)
include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Kernels.cmake)
include(cmake/Precompile.cmake)
include(cmake/Runtime.cmake)
add_subdirectory(src)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
if(SHOHIN_RUNTIME_ONLY)
  return()
endif()

if(SHOHIN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

include(cmake/Onnx.cmake)
shohin_precompile(shohin_onnx)
