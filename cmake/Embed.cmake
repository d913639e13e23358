# Adds a source to `target` that defines shohin::`name`, a span of the bytes of `file`.
function(shohin_embed target name file)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
#include <cstdint>
#include <span>

namespace shohin {
constexpr std::uint8_t kBytes[] = {${bytes}};
extern const std::span<const std::uint8_t> ${name} = kBytes;
}
]])
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
