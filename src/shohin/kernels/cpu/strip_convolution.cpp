#include "shohin/kernels/cpu/strip_convolution.h"

#include <numeric>

#include "shohin/kernels/cpu/simple_chain.h"

namespace shohin::kernels::cpu {
namespace {

/// The rows of a band lie this far apart in the target, so that their taps fall on shared rows of the source.
Index band_spacing(const ConvolutionAxis& y) { return y.dilation / std::gcd(y.dilation, y.stride); }

Index target_rows(const ConvolutionGeometry& g) { return g.batch / g.lanes * g.y.coarse; }

double cycles_for(const Microkernels& simd, const ConvolutionGeometry& g) {
  return static_cast<double>(g.groups * target_rows(g) * ceil_div(g.x.coarse * g.lanes, simd.lanes) * g.taps());
}

}  // namespace

bool StripConvolution::suits(const Microkernels& simd, const Convolution& c) {
  const ConvolutionGeometry& g = c.geometry;
  const auto inlet = simplify(c.source);
  return !g.transposed && g.groups == g.fine_channels && g.groups == g.coarse_channels &&
         (g.y.kernel == 3 || g.y.kernel == 5) && g.y.stride <= 2 && g.y.padding <= (g.y.kernel - 1) * g.y.dilation &&
         (g.x.stride == 1 || g.lanes == simd.lanes || (g.x.stride == 2 && g.lanes == 1)) && inlet && !inlet->scale &&
         !inlet->shift && inlet->clamp.bounds < 2 && simplify(c.sink);
}

StripConvolution::StripConvolution(const Machine& machine, const Convolution& c)
    : simd_(machine.simd),
      split_(machine, task_count(machine, cycles_for(simd_, c.geometry)), c.geometry.groups,
             ceil_div(target_rows(c.geometry), kBandRows)) {
  const ConvolutionGeometry& g = c.geometry;
  list_strips(g);
  for (Index slot = 0; slot < split_.slots; ++slot)
    bands_.push_back(bands_of(g, piece(target_rows(g), split_.slots, slot)));
  const Inlet inlet = simplify(c.source).value();
  call_ = {.from = inlet.data,
           .rectifies = inlet.clamp.bounds > 0,
           .weights = c.packed,
           .to = simplify(c.sink).value(),
           .strips = strips_.data(),
           .columns = columns_.data(),
           .strip_count = std::ssize(strips_),
           .channels = g.groups,
           .kernel_rows = g.y.kernel,
           .kernel_columns = g.x.kernel,
           .stride = band_spacing(g.y) * g.y.stride / g.y.dilation,
           .step = g.lanes == 1 ? g.x.stride : 1,
           .source_pitch = g.batch * g.y.fine * g.x.fine,
           .target_pitch = g.batch * g.y.coarse * g.x.coarse,
           .source_row_pitch = g.y.dilation * g.x.fine * g.lanes,
           .target_row_pitch = band_spacing(g.y) * g.x.coarse * g.lanes};
}

void StripConvolution::list_strips(const ConvolutionGeometry& g) {
  const Index length = g.x.coarse * g.lanes;
  for (Index first = 0; first < length; first += simd_.lanes) {
    Strip strip{static_cast<std::int32_t>(first),
                static_cast<std::int32_t>(std::min<Index>(simd_.lanes, length - first)), 0};
    for (Index tap = 0; tap < g.x.kernel; ++tap) {
      const auto position = [&](Index lane) {
        return (first + lane) / g.lanes * g.x.stride + tap * g.x.dilation - g.x.padding;
      };
      std::uint32_t inside = 0;
      for (Index lane = 0; lane < strip.lanes; ++lane)
        inside |= position(lane) >= 0 && position(lane) < g.x.fine ? 1U << lane : 0;
      if (inside == 0) continue;
      const std::uint32_t unused = (1U << simd_.lanes) - (1U << strip.lanes);
      columns_.push_back(
          {static_cast<std::int32_t>(tap), static_cast<std::int32_t>(position(0) * g.lanes), inside | unused});
      ++strip.columns;
    }
    strips_.push_back(strip);
  }
}

std::vector<Band> StripConvolution::bands_of(const ConvolutionGeometry& g, Range rows) {
  const ConvolutionAxis& y = g.y;
  const Index spacing = band_spacing(y);
  std::vector<Band> bands;
  for (Index image = rows.first / y.coarse; image * y.coarse < rows.last; ++image) {
    const Range own{std::max<Index>(0, rows.first - image * y.coarse),
                    std::min(y.coarse, rows.last - image * y.coarse)};
    for_each_block(own, kBandRows * spacing, [&](Range block) {
      for (Index row = block.first; row < std::min(block.first + spacing, block.last); ++row) {
        const Index count = ceil_div(block.last - row, spacing);
        const Index top = row * y.stride - y.padding;
        const Index end = std::min(y.fine, top + (count - 1) * spacing * y.stride + (y.kernel - 1) * y.dilation + 1);
        bands.push_back({.from = (image * y.fine + top) * g.x.fine * g.lanes,
                         .to = (image * y.coarse + row) * g.x.coarse * g.lanes,
                         .rows = static_cast<int>(count),
                         .first = static_cast<int>(ceil_div(std::max<Index>(0, -top), y.dilation)),
                         .last = static_cast<int>(ceil_div(std::max<Index>(0, end - top), y.dilation))});
      }
    });
  }
  return bands;
}

void StripConvolution::run(int /*phase*/, Index task, Memory /*memory*/) const {
  const Range channels = piece(call_.channels, split_.parts, split_.part_of(task));
  const std::vector<Band>& bands = bands_[split_.slot_of(task)];
  StripCall call = call_;
  call.from += channels.first * call.source_pitch;
  call.weights += channels.first * call.kernel_rows * call.kernel_columns;
  call.to = call.to.at(channels.first, channels.first * call.target_pitch);
  call.bands = bands.data();
  call.band_count = std::ssize(bands);
  call.channels = channels.size();
  simd_.convolve_strips(call);
}

}  // namespace shohin::kernels::cpu
