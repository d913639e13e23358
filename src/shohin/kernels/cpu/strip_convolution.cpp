#include "shohin/kernels/cpu/strip_convolution.h"

#include <numeric>

#include "shohin/kernels/cpu/simple_chain.h"

namespace shohin::kernels::cpu {
namespace {

/// The rows of a band lie this far apart in the target, so that their taps fall on shared rows of the source.
Index band_spacing(const ConvolutionAxis& y) { return y.dilation / std::gcd(y.dilation, y.stride); }

Index target_rows(const ConvolutionGeometry& g) { return g.batch / g.lanes * g.y.coarse; }

/// A transposed convolution of stride 1 is a plain one with its kernel turned round. `transposed` stays set for that.
ConvolutionGeometry as_plain(ConvolutionGeometry g) {
  if (!g.transposed) return g;
  for (ConvolutionAxis* a : {&g.y, &g.x}) {
    std::swap(a->fine, a->coarse);
    a->padding = (a->kernel - 1) * a->dilation - a->padding;
  }
  return g;
}

double cycles_for(const Microkernels& simd, const ConvolutionGeometry& g) {
  constexpr Index kPerChannel = 50;
  return static_cast<double>(g.groups *
                             (kPerChannel + target_rows(g) * ceil_div(g.x.coarse * g.lanes, simd.lanes) * g.taps()));
}

}  // namespace

bool StripConvolution::suits(const Microkernels& simd, const Convolution& c) {
  const ConvolutionGeometry g = as_plain(c.geometry);
  return is_simple_depthwise(c) && (!g.transposed || g.y.stride * g.x.stride == 1) &&
         (g.y.kernel == 3 || g.y.kernel == 5) && g.y.stride <= 2 && g.y.padding <= (g.y.kernel - 1) * g.y.dilation &&
         (g.x.stride == 1 || g.lanes == simd.lanes || (g.x.stride == 2 && g.lanes == 1));
}

StripConvolution::StripConvolution(const Machine& machine, const Convolution& c)
    : StripConvolution(machine, c, as_plain(c.geometry)) {}

StripConvolution::StripConvolution(const Machine& machine, const Convolution& c, const ConvolutionGeometry& g)
    : simd_(machine.simd),
      split_(machine, task_count(machine, cycles_for(simd_, g)), g.groups,
             std::max<Index>(1, target_rows(g) / (kBandRows / 2))) {
  list_strips(g);
  for (Index slot = 0; slot < split_.slots; ++slot)
    bands_.push_back(bands_of(g, piece(target_rows(g), split_.slots, slot)));
  const Inlet inlet = simplify(c.source).value();
  call_ = {.from = inlet.data,
           .floor = inlet.clamp.low,
           .weights = c.packed,
           .turned = g.transposed,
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
  const auto taps = static_cast<std::int32_t>(g.x.kernel);
  // Where a tap of a target's float lies in the source's row, and whether that is inside.
  const auto source_of = [&](Index target, Index tap) -> std::pair<Index, bool> {
    const Index x = target / g.lanes * g.x.stride + tap * g.x.dilation - g.x.padding;
    return {x * g.lanes, x >= 0 && x < g.x.fine};
  };
  for_each_block({0, length}, simd_.lanes, [&](Range floats) {
    Strip& strip = strips_.emplace_back(
        Strip{static_cast<std::int32_t>(floats.first), static_cast<std::int32_t>(floats.size()), 0});
    const std::uint32_t unused = (1U << simd_.lanes) - (1U << strip.lanes);
    for (std::int32_t tap = 0; tap < taps; ++tap) {
      std::uint32_t inside = 0;
      for (int lane = 0; lane < strip.lanes; ++lane)
        inside |= source_of(floats.first + lane, tap).second ? 1U << lane : 0;
      if (inside == 0) continue;
      columns_.push_back({g.transposed ? taps - 1 - tap : tap,
                          static_cast<std::int32_t>(source_of(floats.first, tap).first), inside | unused});
      ++strip.columns;
    }
  });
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
  const auto [first, last] = std::pair(bands.front(), bands.back());
  call.first_source = (first.from + first.first * call.source_row_pitch) / kCacheLine * kCacheLine;
  call.last_source =
      std::max(call.first_source + 1, std::min(call.source_pitch, last.from + last.last * call.source_row_pitch));
  call.first_target = first.to;
  call.last_target = std::min(call.target_pitch, last.to + last.rows * call.target_row_pitch);
  simd_.convolve_strips(call);
}

}  // namespace shohin::kernels::cpu
