// Records of one length that are costly to make: in memory while they fit, and otherwise read from disk as needed.
#pragma once

#include <functional>
#include <memory>

#include "shohin/core/host.h"
#include "shohin/core/shape.h"
#include "shohin/model/file.h"

namespace shohin {

struct CacheOptions {
  int threads = available_cores();
  std::size_t memory = available_memory() / 2;  // The most bytes to keep there.
  std::filesystem::path folder;                 // If given, records are kept in it for later runs.
};

class RecordStore {
 public:
  struct Contents {
    Index count;
    std::size_t bytes;  // Of each record.
    /// Fills a record. It is called from several threads, and its InputErrors are thrown as one list.
    std::function<void(Index, std::span<std::uint8_t>)> make;
    /// Must change whenever a record would. It is asked for only if there is a folder.
    std::function<std::uint64_t()> key;
  };

  RecordStore(const Contents&, const CacheOptions&);

  std::size_t memory_bytes() const { return memory_.size(); }
  bool streams() const { return file_ != nullptr; }
  /// Of all records' contents.
  std::uint64_t digest() const { return digest_; }

  /// Fills `out` from `offset` within a record on.
  void read(Index record, std::size_t offset, std::span<std::uint8_t> out) const;
  /// Starts the disk on a record that will soon be read, and does not wait for it.
  void prefetch(Index record) const;

 private:
  class File;

  void fill(const Contents&, int threads);

  std::size_t record_bytes_;
  Bytes memory_;
  std::shared_ptr<File> file_;  // The records, and then their digest.
  std::uint64_t digest_ = 0;
};

}  // namespace shohin
