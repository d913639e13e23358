// Dense labels at a network's input size, as the bytes that a cache keeps and that a plan warps.
//
// Each channel is a plane of codes. A code is the label plus one, so 0 is unknown: just what a warp gives outside the
// image. A class takes one byte. A value takes two, the low one first, and 65535 is kept as 65534.
#pragma once

#include <span>

#include "shohin/core/tensor.h"
#include "shohin/datasets/label_map.h"
#include "shohin/model/file.h"
#include "shohin/model/task.h"

namespace shohin {

/// The bytes of one code.
Index code_bytes(const Task&);

/// Writes the task's planes, one after the other. A class is the nearest pixel's, and a value is the mean of the known
/// ones that the pixel covers.
void fit_labels(const LabelMap&, const Task&, ImageSize, std::span<std::uint8_t> planes);

/// The labels in some planes, with kUnknown where there is none.
std::vector<float> labels_in(std::span<const std::uint8_t> planes, const Task&);

/// The same in a plan, moved with their images. From [batch, height, width, bytes] to [batch, 1, height, width], with
/// -1 for unknown.
Tensor warp_plane(const Tensor& plane, const Tensor& settings, const Tensor& picks = {});

}  // namespace shohin
