// MobileNet v1 (Howard et al., 2017), as a classifier and as an encoder with a decoder.
#pragma once

#include "shohin/nn/layers.h"

namespace shohin {

Tensor mobilenet(const Scope&, const Tensor& images, Index classes, double width = 1);

/// Gives `channels` maps at the size of the images.
Tensor mobilenet_dense(const Scope&, const Tensor& images, Index channels, double width = 1);

}  // namespace shohin
