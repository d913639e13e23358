// Options from a TOML file, as the words that the command line would have had.
#pragma once

#include <string>
#include <vector>

namespace shohin::cli {

struct Setting {
  std::string option;  // Without dashes in front. Underscores count as dashes, and letter case does not count.
  std::string value;   // An array's items are joined with commas.
  std::string place;   // "FILE:LINE".
};

/// The settings at the top of the file, and in the table that is named after `command`.
std::vector<Setting> read_config_file(const std::string& path, const std::string& command);

/// In quotes, with escapes.
std::string toml_string(const std::string&);

}  // namespace shohin::cli
