# `cmake --install` gives the runtime, with its CMake package and its pkg-config file, and the command-line tool.
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/shohin)
install(TARGETS shohin_rt shohin_rt_static EXPORT shohin INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES src/shohin/runtime/shohin.h TYPE INCLUDE)
install(EXPORT shohin FILE shohinConfig.cmake NAMESPACE shohin:: DESTINATION ${package})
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

if(NOT SHOHIN_RUNTIME_ONLY)
  install(TARGETS shohin_cli)
  # For `shohin export --bundle DIR --arch aarch64`.
  install(FILES ${PROJECT_BINARY_DIR}/aarch64/libshohin_rt.a DESTINATION ${CMAKE_INSTALL_LIBDIR}/shohin/aarch64 OPTIONAL)
endif()
