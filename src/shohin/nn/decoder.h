// A decoder for any backbone. It climbs back through the backbone's resolutions and adds in the last maps of each, as
// a feature pyramid does (Lin et al., 2017).
#pragma once

#include "shohin/nn/scope.h"

namespace shohin {

/// The last maps of each resolution on the way to `features`, from the finest on.
Tensors pyramid(const Tensor& features);

/// Maps at the finest resolution that the network behind `features` has. Throws an InputError if it has no maps.
Tensor decoder(const Scope&, const Tensor& features);

/// `maps` themselves or, if transposed convolutions enlarged them, what the first of those read.
Tensor deepest_maps(const Tensor& maps);

/// At the height and width of `other`. Where that is a whole multiple, the network still works at other sizes.
Tensor enlarged_like(const Tensor& maps, const Tensor& other);

}  // namespace shohin
