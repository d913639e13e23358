# Everything comes from the system. scripts/install-dependencies names the Debian packages.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(nlohmann_json REQUIRED)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED) # Only its headers are used.
if(SHOHIN_RUNTIME_ONLY)
  # The runtime compiles its own copy of fmt, so a cross build needs no packages of the target's.
  if(NOT TARGET fmt::fmt)
    find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
    add_library(fmt::fmt INTERFACE IMPORTED)
    target_include_directories(fmt::fmt INTERFACE ${FMT_INCLUDE_DIR})
  endif()
  return()
endif()

find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(ImageFormats REQUIRED IMPORTED_TARGET libexif libpng libwebp libwebpdemux libheif)
pkg_check_modules(TextFormats REQUIRED IMPORTED_TARGET icu-i18n icu-uc pugixml)
# Debian installs this one's development files for one processor at a time, so a cross build has only the library.
find_library(YAML_LIBRARY NAMES yaml-cpp libyaml-cpp.so.0.7 REQUIRED)
find_path(YAML_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(SVM_LIBRARY svm REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)
