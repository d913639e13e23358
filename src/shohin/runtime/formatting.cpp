// fmt's compiled part, which systems ship only as a shared library. With this copy the runtime does not need that one.
// The file is built without inlining, so everything that `vformat` reaches is emitted, whatever fmt's version.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace shohin::runtime {

extern const auto kKeepsFormattingLinked =
    static_cast<std::string (*)(fmt::string_view, fmt::format_args)>(fmt::vformat);

}  // namespace shohin::runtime
