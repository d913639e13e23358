foreach(program classify read_meter)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE shohin::rt)
endforeach()

add_executable(custom_network custom_network.cpp)
target_link_libraries(custom_network PRIVATE shohin::shohin)
set_target_properties(classify read_meter custom_network PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME example COMMAND custom_network)
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "test accuracy (9[0-9]|100)")
