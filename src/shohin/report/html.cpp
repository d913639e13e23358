#include "shohin/report/html.h"

namespace shohin {

Html::Html(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'";
  for (const char c : text) {
    kSpecial.find(c) == std::string_view::npos ? markup_ += c : markup_ += fmt::format("&#{};", int{c});
  }
}

}  // namespace shohin
