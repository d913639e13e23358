find_package(doctest REQUIRED)
pkg_check_modules(Stb REQUIRED IMPORTED_TARGET stb) # To write images.

file(GLOB support CONFIGURE_DEPENDS support/*.cpp ${PROJECT_SOURCE_DIR}/src/shohin/kernels/reference/*.cpp)
add_library(shohin_test_support STATIC ${support})
target_include_directories(shohin_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(shohin_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(shohin_test_support PUBLIC shohin doctest::doctest nlohmann_json::nlohmann_json ZLIB::ZLIB
                      PRIVATE PkgConfig::Stb)

foreach(folder core devices ops nn optim model datasets train cli)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE shohin_test_support)
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${folder} COMMAND test_${folder})
endforeach()

target_compile_definitions(test_core PRIVATE SHOHIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(test_cli PRIVATE SHOHIN_PROGRAM="$<TARGET_FILE:shohin_cli>")
add_dependencies(test_cli shohin_cli)
