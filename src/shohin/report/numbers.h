// Numbers as people read them.
#pragma once

#include <fmt/format.h>

#include "shohin/core/shape.h"

namespace shohin {

/// As in 1,234,567.
inline std::string grouped(Index number) { return fmt::format("{}", fmt::group_digits(number)); }

}  // namespace shohin
