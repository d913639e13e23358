// Work on many samples, on several threads, that reports every bad file and not just the first.
#pragma once

#include <functional>

#include "shohin/core/shape.h"

namespace shohin {

/// Calls `visit` for each of [0, count). If any calls throw InputErrors, throws one that lists them in order.
void for_each_sample(Index count, int threads, const std::function<void(Index)>& visit);

}  // namespace shohin
