// The reference for task-aligned assignment.
#pragma once

#include "shohin/kernels/reference/array.h"

namespace shohin::kernels::reference {

/// As `assign_anchors` in ops/assignment.h.
Array assign_anchors(const Array& points, const Array& logits, const Array& distances, const Array& truths);

}  // namespace shohin::kernels::reference
