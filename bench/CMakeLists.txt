set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(tool record_step time_layers fit_regressor probe_detection replay_cells)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE shohin nlohmann_json::nlohmann_json)
endforeach()

add_executable(bench_runtime runtime.c)
target_link_libraries(bench_runtime PRIVATE shohin::rt)
