add_executable(classify classify.c)
target_link_libraries(classify PRIVATE shohin::rt)

add_executable(custom_network custom_network.cpp)
target_link_libraries(custom_network PRIVATE shohin::shohin)
set_target_properties(classify custom_network PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME example COMMAND custom_network)
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "test accuracy (9[0-9]|100)")
