function(shohin_glob variable)
  list(TRANSFORM ARGN PREPEND shohin/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# All that running a trained model needs: no gradient kernels, BLAS or image decoders.
shohin_glob(loops kernels/cpu/*.cpp devices/*.cpp core/storage.cpp core/random.cpp model/resizer.cpp model/frame_fitter.cpp
            model/boxes.cpp)
shohin_glob(graphs core/*.cpp ops/*.cpp model/*.cpp)
shohin_glob(choices kernels/cpu/*backend.cpp kernels/cpu/convolution_work.cpp kernels/cpu/isa.cpp kernels/cpu/taps.cpp
            kernels/cpu/tiling.cpp kernels/cpu/zero_skipping.cpp kernels/cpu/moves.cpp kernels/cpu/shuffles.cpp
            kernels/cpu/sparse_convolution.cpp devices/cpu_device.cpp)
shohin_glob(learning kernels/cpu/training/*.cpp devices/cpu_training.cpp nn/*.cpp nn/detection/*.cpp optim/*.cpp)
list(REMOVE_ITEM loops ${learning} ${choices})
list(REMOVE_ITEM graphs ${loops})
add_library(shohin_graphs OBJECT ${graphs} ${choices})
add_library(shohin_inference STATIC ${loops} $<TARGET_OBJECTS:shohin_graphs>)
foreach(target shohin_graphs shohin_inference)
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PUBLIC fmt::fmt PRIVATE OpenMP::OpenMP_CXX nlohmann_json::nlohmann_json)
  target_compile_options(${target} PRIVATE ${SHOHIN_SMALL_CODE})
  shohin_precompile(${target})
endforeach()
shohin_glob(microkernels kernels/cpu/simd/*.cpp)
shohin_add_microkernels(shohin_inference ${microkernels})
# This code reads, records and compiles graphs, and has no inner loop. Its size counts for more than its speed.
target_compile_options(shohin_graphs PRIVATE $<$<CONFIG:Release>:-Os>)
if(CMAKE_CXX_FLAGS MATCHES sanitize=thread) # The loader would pick a clone before the sanitizer is ready.
  set_source_files_properties(shohin/model/resizer.cpp shohin/model/frame_fitter.cpp
                              PROPERTIES COMPILE_DEFINITIONS SHOHIN_NO_CLONES)
endif()
# Their loops are unrolled by hand or short, and -O3 only adds copies of them.
shohin_glob(compact kernels/cpu/simd/multiply.cpp kernels/cpu/*_convolution.cpp kernels/cpu/tile_transfer.cpp
            devices/thread_team.cpp)
list(REMOVE_ITEM compact ${choices})
set_source_files_properties(${compact} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# Without fused multiply-adds, every processor resizes and quantises to the same bytes.
set_source_files_properties(shohin/model/resizer.cpp shohin/kernels/cpu/simd/integers.cpp
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# A program that links this gets the CUDA back end. It is empty in a build without one.
shohin_glob(cuda_sources kernels/cuda/*.cu kernels/cuda/*.cpp devices/cuda/*.cpp)
shohin_add_cuda(${cuda_sources})

# The C API, libshohin_rt.
shohin_glob(api runtime/*.cpp)
add_library(shohin_api OBJECT ${api})
target_compile_definitions(shohin_api PRIVATE SHOHIN_VERSION="${PROJECT_VERSION}")
target_compile_options(shohin_api PRIVATE ${SHOHIN_SMALL_CODE} $<$<CONFIG:Release>:-Os>)
target_link_libraries(shohin_api PRIVATE shohin_inference)
shohin_add_runtime(shohin_api shohin_inference)
if(SHOHIN_RUNTIME_ONLY)
  return()
endif()

# Adds gradient kernels, layers and optimisers.
add_library(shohin_learning STATIC ${learning})
shohin_glob(training_microkernels kernels/cpu/simd/training/*.cpp)
shohin_add_microkernels(shohin_learning ${training_microkernels})
target_link_libraries(shohin_learning PUBLIC shohin_inference PRIVATE OpenMP::OpenMP_CXX PkgConfig::OpenBLAS)
shohin_precompile(shohin_learning)

# The whole library.
shohin_glob(training report/*.cpp datasets/*.cpp datasets/*/*.cpp train/*.cpp train/*/*.cpp nas/*.cpp nas/*/*.cpp)
add_library(shohin STATIC ${training})
add_library(shohin::shohin ALIAS shohin)
shohin_precompile(shohin)
shohin_embed(shohin kShippedTrials shohin/nas/branches/trials.csv)
shohin_embed(shohin kDigitsImages shohin/datasets/digits/images.idx)
shohin_embed(shohin kDigitsLabels shohin/datasets/digits/labels.idx)
target_include_directories(shohin SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${YAML_INCLUDE_DIR})
target_link_libraries(shohin PUBLIC shohin_learning PRIVATE OpenMP::OpenMP_CXX PkgConfig::ImageFormats
                      PkgConfig::TextFormats ${CSV_LIBRARY} ${YAML_LIBRARY} ZLIB::ZLIB nlohmann_json::nlohmann_json
                      PkgConfig::OpenBLAS ${SVM_LIBRARY} ${CMAKE_DL_LIBS})

shohin_glob(cli cli/*.cpp)
if(NOT SHOHIN_MPI)
  list(FILTER cli EXCLUDE REGEX mpi_ranks.cpp)
endif()
add_executable(shohin_cli ${cli})
if(SHOHIN_MPI)
  target_link_libraries(shohin_cli PRIVATE MPI::MPI_C)
  target_compile_definitions(shohin_cli PRIVATE SHOHIN_HAS_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
set_target_properties(shohin_cli PROPERTIES OUTPUT_NAME shohin)
target_compile_definitions(shohin_cli PRIVATE SHOHIN_VERSION="${PROJECT_VERSION}" SHOHIN_HAS_CUDA=$<BOOL:${SHOHIN_CUDA}>)
target_compile_options(shohin_cli PRIVATE ${SHOHIN_QUICK_TO_COMPILE})
shohin_precompile(shohin_cli <nlohmann/json.hpp>)
target_link_libraries(shohin_cli PRIVATE shohin::cuda)
target_link_libraries(shohin_cli PRIVATE shohin CLI11::CLI11 tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)

# What `shohin export --bundle` copies.
shohin_embed(shohin_cli kBundleHeader shohin/runtime/shohin.h)
shohin_embed(shohin_cli kBundleMain ../examples/classify.c)
shohin_embed(shohin_cli kBundleSelfTest shohin/runtime/bundle/self_test.c)
shohin_embed(shohin_cli kBundleMakefile shohin/runtime/bundle/Makefile)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(shohin/cli/bundle.cpp PROPERTIES COMPILE_DEFINITIONS SHOHIN_LIBRARIES_FROM_PROGRAM="${libraries}")
add_dependencies(shohin_cli shohin_rt_static)
