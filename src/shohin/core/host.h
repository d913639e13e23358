// What this process may use of the machine, after CPU affinity and container limits.
#pragma once

#include <cstddef>

#include "shohin/core/error.h"

namespace shohin {

/// The work needs more memory than there is, or than it was allowed.
class MemoryError : public InputError {
 public:
  using InputError::InputError;
};

int available_cores();
std::size_t available_memory();
/// The most memory that this process has held so far.
std::size_t peak_resident_bytes();

}  // namespace shohin
