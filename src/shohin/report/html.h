// Markup in which users' text stays text: only a format string is taken as HTML, and every value is escaped.
#pragma once

#include <fmt/core.h>

#include <string>
#include <type_traits>

namespace shohin {

class Html {
 public:
  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): text may stand wherever markup may.
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  /// As fmt::format. A value is a number, text or Html, and may stand between tags or in a quoted attribute.
  template <std::size_t N, class... Values>
  static Html format(const char (&markup)[N], const Values&... values) {
    Html html;
    html.markup_ = fmt::format(fmt::runtime(markup), escaped(values)...);
    return html;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  const std::string& markup() const { return markup_; }

 private:
  template <class Value>
  static auto escaped(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value> && !std::is_same_v<Value, char>) {
      return value;
    } else {
      return Html(value).markup_;
    }
  }

  std::string markup_;
};

}  // namespace shohin
