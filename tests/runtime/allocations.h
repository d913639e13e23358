// Watches the whole process's use of malloc and its kin, on every thread.
#pragma once

#include <cstddef>
#include <functional>

namespace shohin::test {

struct Allocations {
  std::size_t count = 0;
  std::size_t bytes = 0;  // In all, whether freed again or not.
};

Allocations allocations_during(const std::function<void()>&);

}  // namespace shohin::test
