// The second pass of `compile`: decides which values never reach memory.
//
// In one walk over the primitives, each element-wise op meets the first of these fates that fits:
//  1. It joins the epilogue of the step that makes its input, if nothing else needs that input.
//  2. It stays pending, and its consumer computes it while reading. With several consumers this needs a
//     cheap chain on a single tensor, such as batch norm and an activation, which each of them repeats.
//  3. It gets a step of its own.
// A reduction joins the step that makes or already reduces its input.
#pragma once

#include "shohin/core/lower.h"
#include "shohin/core/program.h"

namespace shohin {

/// With `enabled` false, every primitive gets a step of its own.
Program fuse(const Lowered&, bool enabled);

}  // namespace shohin
