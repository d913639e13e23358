#include "shohin/model/file.h"

#include <unistd.h>

#include <cstdio>
#include <memory>

#include "shohin/core/error.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

Bytes read_file(const fs::path& path, std::size_t limit) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw InputError("{}: {}", path.string(), error.message());
  if (size > limit)
    throw InputError("{}: at {} MB it is past the limit of {} MB", path.string(), size >> 20, limit >> 20);
  const File file(std::fopen(path.c_str(), "rb"));
  Bytes bytes(size);
  if (!file || (size > 0 && std::fread(bytes.data(), size, 1, file.get()) != 1))
    throw InputError("{}: {}", path.string(), last_error());
  return bytes;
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
