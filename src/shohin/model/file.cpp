#include "shohin/model/file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "shohin/core/host.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

std::string last_error() { return std::generic_category().message(errno); }

/// Opens a regular file, and gives its size.
std::pair<File, std::size_t> open_to_read(const fs::path& path, std::size_t limit) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw FileError("{}: {}", path.string(), error.message());
  if (size > limit)
    throw MemoryError("{}: at {} MB it is past the limit of {} MB", path.string(), size >> 20, limit >> 20);
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw FileError("{}: {}", path.string(), last_error());
  return {std::move(file), size};
}

}  // namespace

Bytes read_file(const fs::path& path, std::size_t limit) {
  const auto [file, size] = open_to_read(path, limit);
  Bytes bytes(size);
  if (size > 0 && std::fread(bytes.data(), size, 1, file.get()) != 1)
    throw FileError("{}: {}", path.string(), last_error());
  return bytes;
}

MappedFile::MappedFile(const fs::path& path, std::size_t limit) {
  const auto [file, size] = open_to_read(path, limit);
  // The name may have passed to a new file since its size was asked for.
  const off_t length = std::min<off_t>(lseek(fileno(file.get()), 0, SEEK_END), static_cast<off_t>(size));
  if (length == 0) return;
  void* const memory = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (memory == MAP_FAILED) throw FileError("{}: {}", path.string(), last_error());
  bytes_ = {static_cast<std::uint8_t*>(memory), static_cast<std::size_t>(length)};
}

void MappedFile::release_pages() const { madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED); }

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

void write_file_atomically(const fs::path& path, std::span<const std::uint8_t> bytes) {
  const fs::path temporary = fmt::format("{}.{}.partial", path.string(), getpid());
  const File file(std::fopen(temporary.c_str(), "wb"));
  if (file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0 &&
      fsync(fileno(file.get())) == 0 && std::rename(temporary.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string cause = last_error();
  std::remove(temporary.c_str());
  throw InputError("cannot write {}: {}", path.string(), cause);
}

void write_file_atomically(const fs::path& path, std::string_view text) {
  write_file_atomically(path, std::span(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

}  // namespace shohin
