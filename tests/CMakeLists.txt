find_package(doctest REQUIRED)

# What tests of the engine alone need. A cross build compiles little more than that.
file(GLOB basics CONFIGURE_DEPENDS support/*.cpp ${PROJECT_SOURCE_DIR}/src/shohin/kernels/reference/*.cpp)
list(FILTER basics EXCLUDE REGEX support/images.cpp)
add_library(shohin_test_basics STATIC ${basics})
target_include_directories(shohin_test_basics PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(shohin_test_basics PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(shohin_test_basics INTERFACE ${SHOHIN_QUICK_TO_COMPILE})
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(shohin_test_basics PUBLIC shohin_learning doctest::doctest nlohmann_json::nlohmann_json)

pkg_check_modules(Stb REQUIRED IMPORTED_TARGET stb) # To write images.
add_library(shohin_test_support STATIC support/images.cpp)
target_link_libraries(shohin_test_support PUBLIC shohin_test_basics shohin ZLIB::ZLIB PRIVATE PkgConfig::Stb)

# Makes test_NAME from a folder, where NAME is the folder's last part. Further arguments are libraries.
function(shohin_add_tests folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ${ARGN})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND test_${name})
  if(name STREQUAL ops)
    shohin_precompile(test_ops <doctest/doctest.h> <nlohmann/json.hpp>)
  elseif(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(test_${name} REUSE_FROM test_ops)
  endif()
endfunction()

shohin_add_tests(ops shohin_test_basics)
shohin_add_tests(runtime shohin_test_basics shohin::rt)
foreach(folder core devices nn optim model datasets train nas cli)
  shohin_add_tests(${folder} shohin_test_support)
endforeach()

pkg_check_modules(Jpeg REQUIRED IMPORTED_TARGET libjpeg) # To write the kinds that stb cannot.
target_link_libraries(test_datasets PRIVATE PkgConfig::ImageFormats PkgConfig::Jpeg)
set_source_files_properties(core/folders_test.cpp cli/stored_test.cpp
                            PROPERTIES COMPILE_DEFINITIONS SHOHIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(cli/limits_test.cpp runtime/allocations.cpp
                            PROPERTIES COMPILE_DEFINITIONS $<$<CONFIG:Sanitize>:SHOHIN_SANITIZED>)
target_compile_definitions(test_cli PRIVATE SHOHIN_PROGRAM="$<TARGET_FILE:shohin_cli>"
                                            SHOHIN_EXAMPLES="$<TARGET_FILE_DIR:classify>")
add_dependencies(test_cli shohin_cli classify read_meter)
if(SHOHIN_MPI)
  shohin_add_tests(cli/ranks shohin_test_support)
  target_compile_definitions(test_ranks PRIVATE SHOHIN_PROGRAM="$<TARGET_FILE:shohin_cli>")
  add_dependencies(test_ranks shohin_cli)
  set_tests_properties(ranks PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0) # Open MPI's plug-ins leak.
endif()
add_library(fake_nvml MODULE train/fakes/nvml.cpp)
set_source_files_properties(train/energy_test.cpp PROPERTIES COMPILE_DEFINITIONS SHOHIN_FAKE_NVML="$<TARGET_FILE:fake_nvml>")
add_dependencies(test_train fake_nvml)

shohin_add_tests(runtime/deploy shohin_test_basics shohin::rt)
target_sources(test_deploy PRIVATE runtime/fixtures.cpp)
target_compile_definitions(test_deploy PRIVATE SHOHIN_PROGRAM="$<TARGET_FILE:shohin_cli>"
                                               SHOHIN_EXAMPLE="$<TARGET_FILE:classify>")
add_dependencies(test_deploy shohin_cli classify)
if(PROJECT_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE STREQUAL Release)
  add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runtime/deploy/package_test.sh ${PROJECT_BINARY_DIR})
  add_test(NAME installs COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-installs --quick ${PROJECT_BINARY_DIR})
endif()

add_subdirectory(cuda)

# Without libFuzzer it only meets the warnings and the linter.
add_library(shohin_fuzz_entry OBJECT fuzz/parsers.cpp)
target_link_libraries(shohin_fuzz_entry PUBLIC shohin)
target_compile_options(shohin_fuzz_entry PRIVATE ${SHOHIN_QUICK_TO_COMPILE})
if(SHOHIN_FUZZ)
  add_executable(fuzz_parsers $<TARGET_OBJECTS:shohin_fuzz_entry>)
  target_link_libraries(fuzz_parsers PRIVATE shohin -fsanitize=fuzzer)
endif()

# Projects of their own compile this. Here it meets the warnings and the linter.
add_library(shohin_install_example OBJECT install/train.cpp)
target_link_libraries(shohin_install_example PRIVATE shohin)

# Users compile it in a bundle. Here it meets the warnings and the linter.
add_library(shohin_self_test OBJECT ${PROJECT_SOURCE_DIR}/src/shohin/runtime/bundle/self_test.c)
target_link_libraries(shohin_self_test PRIVATE shohin::rt)
