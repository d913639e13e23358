// JSON with the project's errors. It is a heavy header: include it from source files only.
#pragma once

#include <nlohmann/json.hpp>

#include "shohin/core/error.h"
#include "shohin/model/file.h"

namespace shohin {

using Json = nlohmann::json;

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
