# Everything comes from the system. scripts/install-dependencies names the Debian packages.
find_package(OpenMP REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(Exif REQUIRED IMPORTED_TARGET libexif)

# Only the headers of these are used.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)
