#include "shohin/model/json.h"

namespace shohin {

void check_json_size(std::string_view text) {
  constexpr int kDeepest = 32;
  constexpr int kMostValues = 1 << 19;
  int depth = 0;
  int values = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    const bool opens = c == '[' || c == '{';
    if (opens && ++depth > kDeepest) throw InputError("its JSON is nested more than {} deep", kDeepest);
    if (c == ']' || c == '}') --depth;
    if ((opens || c == ',') && ++values > kMostValues)
      throw InputError("its JSON has more than {} values", kMostValues);
  }
}

}  // namespace shohin
