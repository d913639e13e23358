// What this process may use of the machine, after CPU affinity, OMP_NUM_THREADS, ulimit and its control groups.
#pragma once

#include <cstddef>

#include "shohin/core/error.h"

namespace shohin {

/// The work needs more memory than there is, or than it was allowed.
class MemoryError : public InputError {
 public:
  using InputError::InputError;
};

/// A device cannot give that many bytes.
class ShortageError : public MemoryError {
 public:
  ShortageError(std::size_t needed, std::size_t available, const char* memory = "the machine's memory",
                std::string_view remedy = "a smaller batch, size or network")
      : MemoryError("this needs {} MB more of {}, and {} MB is available; use {}", ((needed - 1) >> 20) + 1, memory,
                    available >> 20, remedy),
        needed(needed),
        available(available),
        memory(memory) {}

  std::size_t needed, available;
  const char* memory;
};

// What the control groups allow, by the files under `root`. Without a limit, a huge number.
double allowed_cores(const std::string& root = "");
double allowed_memory(const std::string& root = "");

int available_cores();
std::size_t available_memory();
/// The most memory that this process has held so far.
std::size_t peak_resident_bytes();

}  // namespace shohin
