# The optional CUDA back end. It needs nvcc 12 or later, and links the toolkit's runtime statically, so that a program
# starts on a machine without a driver.
find_program(SHOHIN_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
set(by_default OFF)
if(SHOHIN_NVCC AND PROJECT_IS_TOP_LEVEL AND NOT SHOHIN_RUNTIME_ONLY AND NOT CMAKE_CROSSCOMPILING)
  execute_process(COMMAND ${SHOHIN_NVCC} --version OUTPUT_VARIABLE version)
  if(version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
    set(by_default ON)
  endif()
endif()
option(SHOHIN_CUDA "Build the CUDA back end" ${by_default})

if(SHOHIN_CUDA)
  if(SHOHIN_NVCC AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${SHOHIN_NVCC} CACHE FILEPATH "")
  endif()
  # Code for sm_80 also runs on sm_86 and sm_89. Later GPUs compile the PTX when they first load it.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "The GPUs to compile for")
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  # CMake knows these only from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

# Makes shohin::cuda. It is objects and no archive, so that its open_cuda wins over the one that only refuses.
function(shohin_add_cuda)
  if(NOT SHOHIN_CUDA)
    add_library(shohin_cuda INTERFACE)
  else()
    add_library(shohin_cuda OBJECT ${ARGN})
    target_link_libraries(shohin_cuda PUBLIC shohin_inference PRIVATE CUDA::cudart_static)
    # A kernel that spills registers gets a warning.
    set(nvcc_flags --expt-relaxed-constexpr -Xptxas=--warn-on-spills
                   $<$<BOOL:${SHOHIN_WARNINGS_AS_ERRORS}>:--Werror=all-warnings>)
    target_compile_options(shohin_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
    set_target_properties(shohin_cuda PROPERTIES CUDA_RUNTIME_LIBRARY None)
  endif()
  add_library(shohin::cuda ALIAS shohin_cuda)
endfunction()
