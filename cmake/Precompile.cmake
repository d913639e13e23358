# Most of a small file's compile time goes on the standard headers. Precompiling them pays in a build from nothing,
# but would get in the way of ccache, which pays from the second build on.
#
# A target's sources must all have the same optimisation level. Further arguments are further headers.
function(shohin_precompile target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE <fmt/core.h> <algorithm> <cmath> <filesystem> <functional> <map> <memory>
                              <numeric> <optional> <random> <span> <unordered_map> <unordered_set> ${ARGN})
  endif()
endfunction()
