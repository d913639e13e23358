add_executable(record_step record_step.cpp)
target_link_libraries(record_step PRIVATE shohin)
set_target_properties(record_step PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(bench_runtime runtime.c)
target_link_libraries(bench_runtime PRIVATE shohin::rt)
set_target_properties(bench_runtime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
