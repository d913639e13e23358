// Text as people save and type it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shohin/datasets/problems.h"

namespace shohin {

inline constexpr std::size_t kLargestTextFile = std::size_t{1} << 29;

/// As composed UTF-8, with no byte-order mark, and with "\n" for every end of a line. Notes a doubtful encoding.
std::string read_text(const std::filesystem::path&, Problems&);

/// The lines of a file that are not blank, trimmed.
std::vector<std::string> read_lines(const std::filesystem::path&, Problems&);

/// With each accented letter as one character. A Mac keeps the letter and its accent apart.
std::string composed(std::string_view);

/// Without spaces at its ends, unbreakable ones included.
std::string_view trimmed(std::string_view);

/// ASCII letters only.
std::string lower_case(std::string_view);

/// The trimmed parts between any of the separators, empty ones included.
std::vector<std::string_view> parts_of(std::string_view, std::string_view separators);

/// Whether `text`, in any letter case, is one of `words`, which are in lower case and separated by spaces.
bool is_among(std::string_view text, std::string_view words);

/// Whether one of the words of `name` is among `words`. "Class_ID2" has the words "class" and "id".
bool has_word(std::string_view name, std::string_view words);

/// A finite number with a decimal point, if that is all of the text.
std::optional<double> to_number(std::string_view);
/// The same for a whole number that is not negative. "3.0" is one.
std::optional<Index> to_index(std::string_view);

/// With slashes for backslashes.
std::string with_slashes(std::string_view path);

}  // namespace shohin
