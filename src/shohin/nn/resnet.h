// Residual networks (He et al., 2016).
#pragma once

#include "shohin/nn/layers.h"

namespace shohin {

/// The nine-layer network for small images, whose sides must be at least 8.
Tensor resnet9(const Scope&, const Tensor& images, Index classes, double width = 1);

/// Its parameters have the names that torchvision and timm give them.
Tensor resnet18(const Scope&, const Tensor& images, Index classes, double width = 1);

}  // namespace shohin
