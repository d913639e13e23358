#include "shohin/train/budget.h"

#include <fmt/format.h>

namespace shohin {

void Budget::require(const Cost& least, std::string_view what, std::string_view remedy) const {
  if (admits(least)) return;
  throw BudgetError(
      fmt::format("nothing meets the budget. The least possible is {}, with {} parameters and {} MACs; {}", what,
                  fmt::group_digits(least.params), fmt::group_digits(least.macs), remedy));
}

}  // namespace shohin
