// Whole files in and out, with errors that name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "shohin/core/error.h"

namespace shohin {

using Bytes = std::vector<std::uint8_t>;

/// A file cannot be opened or read.
class FileError : public InputError {
 public:
  using InputError::InputError;
};

/// Throws a FileError, or a MemoryError if the file is longer than `limit`.
Bytes read_file(const std::filesystem::path&, std::size_t limit);

/// A file's bytes where the system caches them: nothing is copied, and what is never looked at is never read.
/// Nobody may shorten the file meanwhile.
class MappedFile {
 public:
  /// Throws as read_file does.
  MappedFile(const std::filesystem::path&, std::size_t limit);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::uint8_t> bytes() const { return bytes_; }
  /// Takes what has been read out of this process's resident set. It can still be read again.
  void release_pages() const;

 private:
  std::span<std::uint8_t> bytes_;
};

/// After a crash or a full disk the file is the old one or the new one, never a part of either.
void write_file_atomically(const std::filesystem::path&, std::span<const std::uint8_t>);
void write_file_atomically(const std::filesystem::path&, std::string_view text);

inline std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace shohin
