// Limits that a user sets on the model that a run or a search ends with.
#pragma once

#include <optional>
#include <stdexcept>

#include "shohin/model/summary.h"

namespace shohin {

/// Nothing meets a limit. The message says what comes closest.
class BudgetError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Budget {
  std::optional<Index> params, macs;

  bool admits(const Cost& cost) const {
    return cost.params <= params.value_or(cost.params) && cost.macs <= macs.value_or(cost.macs);
  }
  /// Throws a BudgetError unless it admits `least`, which is the cost of `what`.
  void require(const Cost& least, std::string_view what, std::string_view remedy) const;
};

}  // namespace shohin
