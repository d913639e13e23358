#include "shohin/cli/config_file.h"

#include <toml++/toml.h>

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/model/file.h"
#include "shohin/model/json.h"

namespace shohin::cli {
namespace {

std::string word_of(const toml::node& node, const std::string& place) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (!node.is_array()) throw InputError("{}: a value must be text, a number, true, false or a list of those", place);
  std::string words;
  for (const toml::node& item : *node.as_array()) words += (words.empty() ? "" : ",") + word_of(item, place);
  return words;
}

void collect(const toml::table& table, const std::string& path, const std::string& command,
             std::vector<Setting>& settings) {
  for (const auto& [key, node] : table) {
    std::string option = lower_case(std::string(key.str()));
    std::ranges::replace(option, '_', '-');
    const std::string place = fmt::format("{}:{}", path, node.source().begin.line);
    if (!node.is_table()) {
      settings.push_back({option, word_of(node, place), place});
    } else if (option == command) {
      collect(*node.as_table(), path, command, settings);
    } else {
      throw InputError("{}: the table [{}] is not for `shohin {}`", place, key.str(), command);
    }
  }
}

}  // namespace

std::vector<Setting> read_config_file(const std::string& path, const std::string& command) {
  std::vector<Setting> settings;
  const Bytes file = read_file(path, 1 << 20);
  // The parser limits the depth of values, but recurses through the parts of a dotted key without end.
  constexpr int kMostDots = 4096;
  if (std::ranges::count(file, '.') > kMostDots) throw InputError("{}: it has more than {} dots", path, kMostDots);
  try {
    collect(toml::parse(as_text(file)), path, command, settings);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}; it must be TOML in UTF-8, with text in quotes", path, error.source().begin.line,
                     error.description());
  }
  return settings;
}

std::string toml_string(const std::string& text) { return to_text(text); }  // TOML has JSON's escapes.

}  // namespace shohin::cli
