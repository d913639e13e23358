function(shohin_glob variable)
  list(TRANSFORM ARGN PREPEND shohin/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# All that running a trained model needs: no gradient kernels, BLAS or image decoders.
shohin_glob(inference core/*.cpp kernels/cpu/*.cpp devices/*.cpp ops/*.cpp model/*.cpp)
shohin_glob(training kernels/cpu/training_backend.cpp devices/cpu_training.cpp nn/*.cpp optim/*.cpp datasets/*.cpp
            train/*.cpp)
list(REMOVE_ITEM inference ${training})
add_library(shohin_inference STATIC ${inference})
shohin_glob(microkernels kernels/cpu/simd/*.cpp)
shohin_glob(training_microkernels kernels/cpu/simd/training/*.cpp)
shohin_add_microkernels(shohin_inference ${microkernels})
target_include_directories(shohin_inference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(shohin_inference SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_compile_features(shohin_inference PUBLIC cxx_std_20)
target_link_libraries(shohin_inference PUBLIC fmt::fmt PRIVATE OpenMP::OpenMP_CXX nlohmann_json::nlohmann_json)

# The whole library.
add_library(shohin STATIC ${training})
add_library(shohin::shohin ALIAS shohin)
shohin_add_microkernels(shohin ${training_microkernels})
shohin_embed(shohin kDigitsImages shohin/datasets/digits/images.idx)
shohin_embed(shohin kDigitsLabels shohin/datasets/digits/labels.idx)
target_include_directories(shohin SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(shohin PUBLIC shohin_inference PRIVATE OpenMP::OpenMP_CXX PkgConfig::OpenBLAS PkgConfig::Exif
                                                             ZLIB::ZLIB)

shohin_glob(cli cli/*.cpp)
add_executable(shohin_cli ${cli})
set_target_properties(shohin_cli PROPERTIES OUTPUT_NAME shohin)
target_compile_definitions(shohin_cli PRIVATE SHOHIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(shohin_cli PRIVATE shohin CLI11::CLI11 tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
