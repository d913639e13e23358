set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(tool record_step time_layers fit_regressor)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE shohin)
endforeach()
target_link_libraries(fit_regressor PRIVATE nlohmann_json::nlohmann_json)

add_executable(bench_runtime runtime.c)
target_link_libraries(bench_runtime PRIVATE shohin::rt)
