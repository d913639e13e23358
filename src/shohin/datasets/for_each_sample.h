// Work on many samples, on several threads, that reports every bad file and not just the first.
#pragma once

#include <functional>

#include "shohin/datasets/problems.h"

namespace shohin {

/// Calls `visit` for each of [0, count), and returns in that order the problems that it adds or throws as InputErrors.
Problems problems_of_each(Index count, int threads, const std::function<void(Index, Problems&)>& visit);

/// The same, but throws an InputError that lists the errors.
void for_each_sample(Index count, int threads, const std::function<void(Index)>& visit);

}  // namespace shohin
