// YOLO-NAS (Deci AI, 2023) as it trains. model/merge_branches.h turns its blocks into what is deployed.
#pragma once

#include "shohin/nn/scope.h"

namespace shohin {

// `width` multiplies all channels. S, M and L are the published networks, and N is our own.

Tensor yolo_nas_n(const Scope&, const Tensor& images, Index classes, double width = 1);
Tensor yolo_nas_s(const Scope&, const Tensor& images, Index classes, double width = 1);
Tensor yolo_nas_m(const Scope&, const Tensor& images, Index classes, double width = 1);
Tensor yolo_nas_l(const Scope&, const Tensor& images, Index classes, double width = 1);

/// N's neck and heads, narrowed for a small one, on another backbone, whose last maps of each resolution `levels` are.
/// Stages are added where those do not reach a stride of 32. Throws an InputError if they have none of 4.
Tensor yolo_nas_on(const Scope&, const Tensor& images, const Tensors& levels, Index classes);

}  // namespace shohin
