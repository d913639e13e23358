// The third pass of `compile`: groups steps into waves of independent work.
#pragma once

#include "shohin/core/program.h"

namespace shohin {

struct Schedule {
  /// Indices of steps. A wave starts when the one before it has finished.
  std::vector<std::vector<int>> waves;
  /// The first waves depend only on parameters that the plan does not change, such as the packing of frozen
  /// weights. They run again only when somebody else has changed one.
  std::size_t setup_waves = 0;
  /// The parameters that the plan changes.
  std::vector<ValueId> written;
};

Schedule schedule(const Program&);

}  // namespace shohin
