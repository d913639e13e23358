#include "shohin/datasets/tables/text.h"

#include <unicode/normalizer2.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "shohin/model/file.h"

namespace shohin {
namespace {

std::string encoding_of(std::string_view bytes) {
  // The detector weighs only a few thousand bytes, and plain ASCII would drown the places that tell it something.
  constexpr std::size_t kEnough = 8000;
  constexpr std::size_t kContext = 16;
  const auto tells = [](unsigned char c) { return c > 127; };
  std::string telling;
  while (telling.size() < kEnough) {
    const std::size_t first = std::ranges::find_if(bytes, tells) - bytes.begin();
    if (first == bytes.size()) break;
    bytes.remove_prefix(first - std::min(first, kContext));
    const std::size_t length = std::min({bytes.find('\n', kContext), bytes.size(), kEnough});
    telling += bytes.substr(0, length);
    bytes.remove_prefix(length);
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), telling.data(), static_cast<int>(telling.size()), &status);
  const char* name = ucsdet_getName(ucsdet_detect(detector.getAlias(), &status), &status);
  return name ? name : "";
}

bool is_letter(char c) { return c >= 'a' && c <= 'z'; }

}  // namespace

std::string read_text(const std::filesystem::path& path, Problems& problems) {
  const Bytes bytes = read_file(path, kLargestTextFile);
  const std::string encoding = encoding_of(as_text(bytes));
  std::string text;
  icu::UnicodeString(reinterpret_cast<const char*>(bytes.data()), static_cast<int>(bytes.size()), encoding.c_str())
      .toUTF8String(text);
  if (encoding.empty() || text.find('\0') != std::string::npos)
    throw InputError("{}: it is not text, or its encoding cannot be told; save it as UTF-8", path.string());
  if (!encoding.starts_with("UTF") || text.find("\ufffd") != std::string::npos)
    problems.note({path}, "read as {}; if names look wrong, save it as UTF-8", encoding);

  std::size_t kept = 0;
  for (std::size_t at = text.starts_with("\ufeff") ? 3 : 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return composed(text);
}

std::string composed(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink sink(&result);
  icu::Normalizer2::getNFCInstance(status)->normalizeUTF8(0, {text.data(), static_cast<int>(text.size())}, sink,
                                                          nullptr, status);
  return result;
}

std::vector<std::string> read_lines(const std::filesystem::path& path, Problems& problems) {
  const std::string text = read_text(path, problems);
  std::vector<std::string> lines;
  for (const std::string_view line : parts_of(text, "\n")) {
    if (!line.empty()) lines.emplace_back(line);
  }
  return lines;
}

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\n", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  return lower;
}

std::vector<std::string_view> parts_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find_first_of(separators, start);
    parts.push_back(trimmed(text.substr(start, end - start)));
  }
  return parts;
}

bool is_among(std::string_view text, std::string_view words) {
  const std::string word = lower_case(text);
  if (word.empty() || word.find(' ') != std::string::npos) return false;
  for (std::size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

bool has_word(std::string_view name, std::string_view words) {
  std::string letters = lower_case(name);
  std::ranges::replace_if(letters, std::not_fn(is_letter), ' ');
  return std::ranges::any_of(parts_of(letters, " "), [&](std::string_view word) { return is_among(word, words); });
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(static_cast<float>(value))) return std::nullopt;
  return value;
}

std::optional<Index> to_index(std::string_view text) {
  const double number = to_number(text).value_or(-1);
  if (number < 0 || number >= 0x1p53 || number != std::floor(number)) return std::nullopt;
  return static_cast<Index>(number);
}

std::string with_slashes(std::string_view path) {
  std::string result(path);
  std::ranges::replace(result, '\\', '/');
  return result;
}

}  // namespace shohin
