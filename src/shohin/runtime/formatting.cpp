// fmt's compiled part, which systems ship only as a shared library. With this copy the runtime does not need that one.
// It is optimised for size, so that the helpers that `vformat` reaches stay out of line, where other files find them.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace shohin::runtime {

extern const auto kKeepsFormattingLinked =
    static_cast<std::string (*)(fmt::string_view, fmt::format_args)>(fmt::vformat);
extern const auto kKeepsWhatClangInlines = static_cast<bool (*)(std::uint32_t)>(fmt::detail::is_printable);

}  // namespace shohin::runtime
