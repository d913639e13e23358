// A computation with its parameters baked in, from which many threads each make a plan of their own.
#pragma once

#include <functional>

#include "shohin/core/host.h"
#include "shohin/core/plan.h"

namespace shohin {

class MemoryLimitError : public MemoryError {
 public:
  MemoryLimitError(std::string_view what, std::size_t limit)
      : MemoryError("{} is past the memory limit of {:g} MB", what, static_cast<double>(limit) / (1 << 20)) {}

  static void check(std::size_t bytes, std::size_t limit) {
    if (bytes > limit)
      throw MemoryLimitError(fmt::format("at {:.1f} MB it", static_cast<double>(bytes) / (1 << 20)), limit);
  }
};

class Blueprint {
 public:
  /// Compiles for inference, and does all the work that depends on parameters alone, such as packing weights. The
  /// parameters are never read again. Throws a MemoryLimitError, before it takes any, if the results of that work and
  /// one plan's arena need more than `memory_limit` bytes. `after_reading` is called whenever it has read a megabyte or
  /// more of parameters, so that their owner can give that memory back.
  Blueprint(const DevicePtr&, const Tensors& outputs, std::size_t memory_limit,
            const std::function<void()>& after_reading = {});

  /// The plans share the packed weights, and write nothing in common. Any thread may call this at any time.
  /// The device may differ from the first in its number of threads alone.
  Plan make_plan(DevicePtr) const;

  /// The memory that the plans share.
  std::size_t shared_bytes() const;

 private:
  std::shared_ptr<const Compilation> compilation_;
  Buffer steady_;
};

}  // namespace shohin
