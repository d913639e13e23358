# `cmake --install` gives the runtime, the training library, their CMake package, and the command-line tool.
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/shohin)
install(TARGETS shohin_rt shohin_rt_static EXPORT shohin INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES src/shohin/runtime/shohin.h TYPE INCLUDE)
install(EXPORT shohin FILE runtime.cmake NAMESPACE shohin:: DESTINATION ${package})
install(FILES packaging/shohinConfig.cmake DESTINATION ${package})
write_basic_package_version_file(shohinConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/shohinConfigVersion.cmake DESTINATION ${package})

# Its paths are relative, so the prefix may be chosen when installing, and moved afterwards.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN SHOHIN_RUNTIME_NEEDS " -l" needs)
file(CONFIGURE OUTPUT shohin.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@headers@

Name: shohin
Description: Runs Shohin's vision models: a frame in, named results out
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lshohin_rt
Libs.private: -l@needs@
]])
install(FILES ${PROJECT_BINARY_DIR}/shohin.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
if(SHOHIN_RUNTIME_ONLY)
  return()
endif()

# Installed, the training library is one shared object, so that its users need none of its dependencies' headers.
add_library(shohin_shared SHARED src/shohin/shohin.hpp)
set_target_properties(shohin_shared PROPERTIES OUTPUT_NAME shohin EXPORT_NAME shohin LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(part shohin shohin_onnx shohin_learning shohin_inference)
  target_link_options(shohin_shared PRIVATE LINKER:--whole-archive,$<TARGET_FILE:${part}>,--no-whole-archive)
endforeach()
target_link_libraries(shohin_shared PUBLIC fmt::fmt PRIVATE shohin shohin::cuda)
target_compile_features(shohin_shared PUBLIC cxx_std_20)
install(TARGETS shohin_shared EXPORT training INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT training NAMESPACE shohin:: DESTINATION ${package})
install(DIRECTORY src/shohin TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN *.hpp
        REGEX "/shohin/(cli|python|runtime|datasets/digits|kernels/(cpu|cuda|reference)|devices/cuda)$" EXCLUDE)

install(TARGETS shohin_cli)
# For `shohin export --bundle DIR --arch aarch64`.
install(FILES ${PROJECT_BINARY_DIR}/aarch64/libshohin_rt.a DESTINATION ${CMAKE_INSTALL_LIBDIR}/shohin/aarch64 OPTIONAL)
install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME shohin)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT shohin.1 DEPENDS shohin_cli cmake/Manual.cmake VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:shohin_cli> -DPAGE=shohin.1
                             -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/Manual.cmake)
  add_custom_target(shohin_manual ALL DEPENDS shohin.1)
  install(FILES ${PROJECT_BINARY_DIR}/shohin.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
