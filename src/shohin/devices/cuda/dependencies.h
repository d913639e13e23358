// The order that a sequence of launches needs, found from the addresses that they touch. So it also covers memory that
// the arena gives out twice, and it leaves a network's branches free to run side by side, whatever their waves.
#pragma once

#include <map>
#include <vector>

#include "shohin/kernels/cuda/recorder.h"

namespace shohin::cuda {

class Dependencies {
 public:
  /// Adds the next launch. Returns the numbers of the earlier ones that it must wait for, less those that another of
  /// them waits for already.
  std::vector<int> add(const kernels::cuda::Footprint&);

 private:
  /// Of the addresses from its key to the next key.
  struct Use {
    int writer = -1;
    std::vector<int> readers;  // Since the write.
  };

  std::map<std::uintptr_t, Use>::iterator split_at(std::uintptr_t address);
  std::vector<int> without_implied(std::vector<int> conflicts);

  std::map<std::uintptr_t, Use> uses_{{0, {}}};
  std::vector<std::vector<std::uint64_t>> ancestors_;  // A set of bits for each launch.
};

}  // namespace shohin::cuda
