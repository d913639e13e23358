// Whole files in and out, with errors that name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace shohin {

using Bytes = std::vector<std::uint8_t>;

/// Throws an InputError if the file cannot be read or is longer than `limit`.
Bytes read_file(const std::filesystem::path&, std::size_t limit);

/// After a crash or a full disk the file is the old one or the new one, never a part of either.
void write_file_atomically(const std::filesystem::path&, std::span<const std::uint8_t>);
void write_file_atomically(const std::filesystem::path&, std::string_view text);

inline std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace shohin
