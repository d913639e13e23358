#include "shohin/nas/quantize/calibration.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "shohin/core/error.h"
#include "shohin/core/plan.h"

namespace shohin {
namespace {

using kernels::ByteGrid;

struct Bin {
  double value, count;
};

ByteGrid grid_over(double low, double high) {
  const double step = std::max((high - low) / 255, 1e-12);
  return {static_cast<float>(step), static_cast<int>(std::lround(-low / step))};
}

double squared_error(const std::vector<Bin>& bins, ByteGrid grid) {
  const double step = grid.step;
  double total = 0;
  for (const auto [value, count] : bins) {
    const double clipped = value - std::clamp(value, -grid.zero * step, (255 - grid.zero) * step);
    total += count * (clipped * clipped + std::min(step * step / 12, value * value));
  }
  return total;
}

}  // namespace

void ValueHistogram::add(std::span<const float> values) {
  // Zeros are exact on every grid. They are half of what follows a ReLU, and would all wait for one counter.
  for (std::uint32_t turn = 0; const float value : values)
    ++counts_[value == 0 ? ++turn % 8 : (std::bit_cast<std::uint32_t>(value) + 0x8000) >> 16];
}

ByteGrid ValueHistogram::best_grid() const {
  std::vector<Bin> bins;
  std::array<double, 2> ends{};  // Zero is always on the grid, for padding.
  for (std::uint32_t bits = 0; bits < counts_.size(); ++bits) {
    if (counts_[bits] == 0) continue;
    const double value = std::bit_cast<float>(bits << 16);
    if (!(std::abs(value) < 1e30)) throw InputError("the model's activations are not finite on these images");
    bins.push_back({value, static_cast<double>(counts_[bits])});
    ends = {std::min(ends[0], value), std::max(ends[1], value)};
  }
  const auto error_of = [&](std::array<double, 2> e) { return squared_error(bins, grid_over(e[0], e[1])); };
  for (const int side : {1, 0}) {
    double least = error_of(ends);
    std::array tried = ends;
    for (int i = 0; i < 48; ++i) {  // Down to a tenth.
      tried[side] *= 0.953;
      if (const double error = error_of(tried); error < least) least = error, ends = tried;
    }
  }
  return grid_over(ends[0], ends[1]);
}

void watch(const Model& model, const Tensors& watched, const ImageCache& images, Index count, const DevicePtr& device,
           const std::function<void(std::size_t, std::span<const float>)>& take) {
  const ImageSize size = model.preprocessing.size;
  count = std::min(count, images.size());
  const Index batch_size = std::clamp<Index>((1 << 14) / (size.width * size.height), 1, std::min<Index>(16, count));
  const ImageBatch inputs(model.preprocessing, batch_size);
  const Tensors outputs = Graph{model.network.inputs, watched}({inputs.images});
  Plan plan = compile(device, outputs);
  plan.set(inputs.settings, as_floats(std::vector<WarpSettings>(batch_size)));
  std::vector<Index> picks(batch_size);
  std::vector<float> values;
  Batch batch;
  for (Index first = 0; first + batch_size <= count; first += batch_size) {
    std::iota(picks.begin(), picks.end(), first);
    images.gather(picks, batch);
    plan.set(inputs.pixels, batch.pixels);
    plan.run();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      values.resize(outputs[i].elements());
      plan.get(outputs[i], values);
      take(i, values);
    }
  }
}

std::vector<ByteGrid> calibrate(const Model& model, const Tensors& tensors, const ImageCache& images,
                                const DevicePtr& device) {
  std::vector<ValueHistogram> histograms(tensors.size());
  watch(model, tensors, images, images.size(), device,
        [&](std::size_t i, std::span<const float> values) { histograms[i].add(values); });
  std::vector<ByteGrid> grids;
  std::ranges::transform(histograms, std::back_inserter(grids), &ValueHistogram::best_grid);
  return grids;
}

}  // namespace shohin
