// JSON with the project's errors. It is a heavy header: include it from source files only.
#pragma once

#include <nlohmann/json.hpp>

#include "shohin/core/error.h"
#include "shohin/model/file.h"

namespace shohin {

/// The library would cast any number to an integer, and a cast that does not fit is undefined.
template <class T, class = void>
struct JsonConversion : nlohmann::adl_serializer<T> {};

template <class T>
struct JsonConversion<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>>
    : nlohmann::adl_serializer<T> {
  template <class Value>
  static void from_json(const Value& value, T& result) {
    using Limits = std::numeric_limits<T>;
    const double number = value.template get<double>();
    const double end = static_cast<double>(Limits::max()) + 1;
    if (number < static_cast<double>(Limits::min()) || number >= end)
      throw InputError("the number {} is out of range", number);
    nlohmann::from_json(value, result);
  }
};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, double,
                                  std::allocator, JsonConversion>;

/// Bytes that are not UTF-8, as a file's name may have, become replacement characters.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Throws an InputError on nesting that would overflow the stack, or on so many values that they would fill the memory.
void check_json_size(std::string_view text);

/// Parses `text` and gives it to `read`. A syntax error, a missing key or a wrong type becomes an InputError.
template <class Read>
auto read_json(std::string_view text, Read read) {
  check_json_size(text);
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError("its JSON is damaged: {}", error.what());
  }
}

/// The same for a file, which the error then names.
template <class Read>
auto read_json_file(const std::filesystem::path& path, Read read) {
  const Bytes bytes = read_file(path, 64 << 20);
  try {
    return read_json(as_text(bytes), read);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace shohin
