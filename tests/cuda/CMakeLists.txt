# The tests that take their devices from all_devices(), as they were compiled for the CPU. Each program below links
# them with a list of its own.
add_library(shohin_device_tests INTERFACE)
set(wanted "/(ops/[a-z_]+|fusion_test|plan_test|optimizer_test|fixtures)[.]cpp[.]o$")
foreach(program test_ops test_core test_optim test_runtime)
  target_sources(shohin_device_tests INTERFACE "$<FILTER:$<TARGET_OBJECTS:${program}>,INCLUDE,${wanted}>")
endforeach()
add_library(shohin_parity_tests OBJECT parity_test.cpp)
target_include_directories(shohin_parity_tests PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(shohin_parity_tests PRIVATE shohin_test_basics)
target_sources(shohin_device_tests INTERFACE $<TARGET_OBJECTS:shohin_parity_tests> $<TARGET_OBJECTS:shohin_api>)
target_link_libraries(shohin_device_tests INTERFACE shohin_test_basics)

# The back end's own sources, compiled by the host's compiler against the emulator. This needs no toolkit.
set(root ${PROJECT_SOURCE_DIR}/src/shohin)
file(GLOB kernels CONFIGURE_DEPENDS ${root}/kernels/cuda/*.cu)
file(GLOB sources CONFIGURE_DEPENDS ${root}/kernels/cuda/*.cpp ${root}/devices/cuda/*.cpp emulator/*.cpp)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(shohin_emulated_cuda OBJECT ${kernels} ${sources})
target_include_directories(shohin_emulated_cuda PUBLIC emulator)
target_compile_options(shohin_emulated_cuda PRIVATE ${SHOHIN_QUICK_TO_COMPILE})
target_link_libraries(shohin_emulated_cuda PUBLIC shohin_inference)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_executable(test_cuda emulated_devices.cpp emulator_test.cpp device_test.cpp trainer_test.cpp)
target_link_libraries(test_cuda PRIVATE shohin_device_tests shohin_emulated_cuda shohin_test_support)
add_test(NAME cuda COMMAND test_cuda)
set_tests_properties(cuda PROPERTIES LABELS cuda)

# The same on a real GPU, and skipped where there is none.
if(SHOHIN_CUDA)
  add_executable(test_gpu gpu_test.cpp)
  target_link_libraries(test_gpu PRIVATE shohin_device_tests shohin::cuda)
  add_test(NAME gpu COMMAND test_gpu)
  set_tests_properties(gpu PROPERTIES LABELS cuda SKIP_RETURN_CODE 77)
endif()
