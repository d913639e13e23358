#include "shohin/datasets/record_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "shohin/core/random.h"
#include "shohin/datasets/for_each_sample.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

/// Not /tmp, which is often memory.
fs::path scratch_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/var/tmp";
}

template <class T>
std::span<std::uint8_t> bytes_of(std::span<T> values) {
  return {reinterpret_cast<std::uint8_t*>(values.data()), values.size_bytes()};
}

}  // namespace

class RecordStore::File {
 public:
  /// Opens one that an earlier run finished.
  explicit File(fs::path path) : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    require(descriptor_ >= 0);
  }

  /// Makes a new one in `folder`. It gets no name where the file system allows that, and else one from `pattern`.
  File(const fs::path& folder, std::string pattern)
      : path_(folder / pattern), descriptor_(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)) {
    if (descriptor_ >= 0) return;
    pattern = path_;
    descriptor_ = mkostemp(pattern.data(), O_CLOEXEC);
    require(descriptor_ >= 0);
    path_ = pattern;
    has_temporary_name_ = true;
  }

  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    hide();
    close(descriptor_);
  }

  /// From here on not even a killed process leaves it behind.
  void hide() {
    if (std::exchange(has_temporary_name_, false)) unlink(path_.c_str());
  }

  void keep_as(const fs::path& path) {
    require(fsync(descriptor_) == 0);
    if (std::exchange(has_temporary_name_, false)) return fs::rename(path_, path);
    fs::remove(path);
    const std::string own = fmt::format("/proc/self/fd/{}", descriptor_);
    // Another run may just have kept the same records.
    require(linkat(AT_FDCWD, own.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST);
  }

  /// Finds a full disk before the work and not after it.
  void reserve(std::size_t bytes) const {
    if (const int error = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes))) {
      throw InputError(
          "{} cannot take the {} MB of decoded images: {}; give --cache another folder, or a smaller --size",
          path_.parent_path().string(), bytes >> 20, std::generic_category().message(error));
    }
  }

  void read(std::size_t at, std::span<std::uint8_t> out) const { transfer(pread, at, out); }
  void write(std::size_t at, std::span<std::uint8_t> bytes) const { transfer(pwrite, at, bytes); }
  void prefetch(std::size_t at, std::size_t bytes) const {
    posix_fadvise(descriptor_, static_cast<off_t>(at), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
  }

 private:
  template <class Call>
  void transfer(Call call, std::size_t at, std::span<std::uint8_t> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
      errno = EIO;  // The cause, should the file end early.
      const ssize_t more = call(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(at + done));
      require(more > 0);
      done += more;
    }
  }

  void require(bool succeeded) const {
    if (!succeeded) throw fs::filesystem_error("the cache of images", path_, {errno, std::generic_category()});
  }

  fs::path path_;
  int descriptor_;
  bool has_temporary_name_ = false;
};

RecordStore::RecordStore(const Contents& contents, const CacheOptions& options) : record_bytes_(contents.bytes) {
  const std::size_t total = contents.count * record_bytes_;
  const bool fits = total <= options.memory;
  const bool lasts = !options.folder.empty() && total > 0;
  if (fits) memory_.resize(total);
  if (fits && !lasts) {
    fill(contents, options.threads);
    return;
  }

  const auto trailer = bytes_of(std::span(&digest_, 1));
  const fs::path kept = lasts ? options.folder / fmt::format("{:016x}.images", contents.key()) : fs::path();
  if (std::error_code absent; lasts && fs::file_size(kept, absent) == total + trailer.size()) {
    file_ = std::make_shared<File>(kept);
    file_->read(total, trailer);
    file_->read(0, memory_);
  } else {
    if (lasts) fs::create_directories(options.folder);
    file_ = std::make_shared<File>(lasts ? options.folder : scratch_folder(), "partial-XXXXXX");
    if (!lasts) file_->hide();
    file_->reserve(total + trailer.size());
    fill(contents, options.threads);
    file_->write(total, trailer);
    if (lasts) file_->keep_as(kept);
  }
  if (fits) file_.reset();
}

void RecordStore::fill(const Contents& contents, int threads) {
  std::vector<std::uint64_t> digests(contents.count);
  for_each_sample(contents.count, threads, [&](Index i) {
    Bytes own(memory_.empty() ? record_bytes_ : 0);
    const auto record = memory_.empty() ? std::span(own) : std::span(memory_).subspan(i * record_bytes_, record_bytes_);
    contents.make(i, record);
    digests[i] = shohin::digest(record);
    if (file_) file_->write(i * record_bytes_, record);
  });
  digest_ = shohin::digest(bytes_of(std::span(digests)));
}

void RecordStore::read(Index record, std::size_t offset, std::span<std::uint8_t> out) const {
  const std::size_t at = record * record_bytes_ + offset;
  file_ ? file_->read(at, out) : void(std::copy_n(&memory_[at], out.size(), out.data()));
}

void RecordStore::prefetch(Index record) const {
  if (file_) file_->prefetch(record * record_bytes_, record_bytes_);
}

}  // namespace shohin
