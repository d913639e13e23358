# The Python package, laid out in python/shohin of the build folder as it is in a wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/shohin)
nanobind_add_module(shohin_python NB_SUPPRESS_WARNINGS src/shohin/python/module.cpp $<TARGET_OBJECTS:shohin_api>)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(shohin_python PRIVATE shohin)
# Its copy of the engine stays its own, whatever else the process loads.
target_link_options(shohin_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(shohin_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS shohin_python DESTINATION shohin)
  install(TARGETS shohin_cli DESTINATION shohin/bin)
  install(TARGETS shohin_rt_static DESTINATION shohin/bin) # For `shohin export --bundle`.
else()
  file(MAKE_DIRECTORY ${package}/bin)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/shohin ${package}/bin/shohin SYMBOLIC)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/shohin python/shohin/*.*)
  foreach(file IN LISTS files)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/shohin/${file} ${package}/${file} SYMBOLIC)
  endforeach()
endif()

if(SHOHIN_BUILD_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/tests/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
