// Chooses the grid that each layer's input is rounded to, from the values that it takes on real images.
#pragma once

#include "shohin/core/device.h"
#include "shohin/datasets/image_cache.h"
#include "shohin/model/model.h"
#include "shohin/ops/convolution.h"

namespace shohin {

/// Counts values by their first 16 bits. So it needs no range beforehand, and is exact to 0.4%.
class ValueHistogram {
 public:
  void add(std::span<const float>);
  /// The grid with the least squared error. It may clip rare values. Throws an InputError if one was not finite.
  kernels::ByteGrid best_grid() const;

 private:
  std::vector<Index> counts_ = std::vector<Index>(1 << 16);
};

/// Calls `take(i, values)` with what `watched[i]`, a tensor of the model's network, is on each batch of the first
/// `count` images. It may leave out a last, short batch.
void watch(const Model&, const Tensors& watched, const ImageCache&, Index count, const DevicePtr&,
           const std::function<void(std::size_t, std::span<const float>)>& take);

/// A grid for each of these tensors of the model's network.
std::vector<kernels::ByteGrid> calibrate(const Model&, const Tensors&, const ImageCache&, const DevicePtr&);

}  // namespace shohin
