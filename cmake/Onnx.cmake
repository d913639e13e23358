# ONNX in both directions. It is a library of its own, so that protobuf stays out of the embedded one.
# Protobuf's lite runtime has no descriptors to register, which keeps the command line's start fast.
pkg_check_modules(ProtobufLite REQUIRED IMPORTED_TARGET protobuf-lite)
find_program(PROTOC protoc REQUIRED NO_CMAKE_FIND_ROOT_PATH) # The host's, also in a cross build.
find_file(ONNX_PROTO onnx/onnx.proto REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)

set(generated ${PROJECT_BINARY_DIR}/onnx)
file(MAKE_DIRECTORY ${generated})
get_filename_component(proto_folder ${ONNX_PROTO} DIRECTORY)
add_custom_command(
  OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
  COMMAND ${PROTOC} --cpp_out=lite:${generated} --proto_path=${proto_folder} ${ONNX_PROTO}
  DEPENDS ${ONNX_PROTO}
  VERBATIM)
set_source_files_properties(${generated}/onnx.pb.cc PROPERTIES COMPILE_OPTIONS "-w;-O1")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/shohin/nn/onnx/*.cpp)
add_library(shohin_onnx STATIC ${sources} ${generated}/onnx.pb.cc)
target_include_directories(shohin_onnx SYSTEM PRIVATE ${generated})
target_link_libraries(shohin_onnx PUBLIC shohin_inference PRIVATE PkgConfig::ProtobufLite nlohmann_json::nlohmann_json)
target_link_libraries(shohin PUBLIC shohin_onnx)

if(SHOHIN_BUILD_TESTS)
  find_path(ONNX_CASES node/test_abs PATHS /usr/share/libonnx-testdata/data REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/onnx/*.cpp)
  add_executable(test_onnx ${sources})
  target_link_libraries(test_onnx PRIVATE shohin_test_support)
  target_compile_definitions(test_onnx PRIVATE SHOHIN_ONNX_CASES="${ONNX_CASES}" SHOHIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(test_onnx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME onnx COMMAND test_onnx)
endif()
