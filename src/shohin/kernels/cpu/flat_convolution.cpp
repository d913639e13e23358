#include "shohin/kernels/cpu/flat_convolution.h"

#include "shohin/kernels/cpu/simple_chain.h"
#include "shohin/kernels/cpu/taps.h"

namespace shohin::kernels::cpu {
namespace {

constexpr Index kOutside = Index{1} << 40;

Index target_row(const ConvolutionGeometry& g) { return DirectedAxis{g.x, g.transposed}.targets() * g.lanes; }
Index target_image(const ConvolutionGeometry& g) { return DirectedAxis{g.y, g.transposed}.targets() * target_row(g); }
Index source_image(const ConvolutionGeometry& g) {
  return DirectedAxis{g.y, g.transposed}.sources() * DirectedAxis{g.x, g.transposed}.sources() * g.lanes;
}

Index strip_length(const Microkernels& simd, const ConvolutionGeometry& g) {
  return simd.lanes / target_row(g) * target_row(g);
}

/// The float of the source's image that a tap links with a float of the target's, or kOutside.
Index source_of(const ConvolutionGeometry& g, Index target, Index kernel_row, Index kernel_column) {
  const DirectedAxis y{g.y, g.transposed};
  const DirectedAxis x{g.x, g.transposed};
  const Index row = y.source_of(target / target_row(g), kernel_row).value_or(-1);
  const Index column = x.source_of(target % target_row(g) / g.lanes, kernel_column).value_or(-1);
  const bool inside = row >= 0 && row < y.sources() && column >= 0 && column < x.sources();
  return inside ? (row * x.sources() + column) * g.lanes + target % g.lanes : kOutside;
}

double cycles_for(const Microkernels& simd, const ConvolutionGeometry& g) {
  const Index strips = g.batch / g.lanes * ceil_div(target_image(g), strip_length(simd, g));
  return static_cast<double>(g.groups * strips * (g.taps() * g.y.stride + 4));
}

}  // namespace

bool FlatConvolution::suits(const Microkernels& simd, const Convolution& c) {
  constexpr Index kMostTaps = 1024;  // The table should stay in the first-level cache.
  const ConvolutionGeometry& g = c.geometry;
  // The weights of a strided transposed layer are packed in another order.
  return is_simple_depthwise(c) && (!g.transposed || g.y.stride * g.x.stride == 1) && target_row(g) <= simd.lanes &&
         g.lanes < simd.lanes && ceil_div(target_image(g), strip_length(simd, g)) * g.taps() <= kMostTaps;
}

FlatConvolution::FlatConvolution(const Machine& machine, const Convolution& c)
    : simd_(machine.simd),
      images_(c.geometry.batch / c.geometry.lanes),
      split_(machine, task_count(machine, cycles_for(simd_, c.geometry)), c.geometry.groups, images_) {
  const ConvolutionGeometry& g = c.geometry;
  for_each_block({0, target_image(g)}, strip_length(simd_, g), [&](Range targets) {
    strips_.push_back({static_cast<std::int32_t>(targets.first), static_cast<std::int32_t>(targets.size()), 0});
    for (Index row = 0; row < g.y.kernel; ++row) list_shuffles(g, targets, row);
  });
  const Inlet inlet = simplify(c.source).value();
  call_ = {.from = inlet.data,
           .floor = inlet.clamp.low,
           .weights = c.packed,
           .to = simplify(c.sink).value(),
           .strips = strips_.data(),
           .loads = loads_.data(),
           .taps = taps_.data(),
           .strip_count = std::ssize(strips_),
           .channels = g.groups,
           .kernel_size = g.taps(),
           .source_image = source_image(g),
           .target_image = target_image(g),
           .source_pitch = images_ * source_image(g),
           .target_pitch = images_ * target_image(g)};
}

void FlatConvolution::list_shuffles(const ConvolutionGeometry& g, Range targets, Index kernel_row) {
  std::vector<Index> needed;  // [column of the kernel][lane]
  for (Index column = 0; column < g.x.kernel; ++column) {
    for (Index i = targets.first; i < targets.last; ++i) needed.push_back(source_of(g, i, kernel_row, column));
  }
  for (Index first = 0; (first = std::ranges::min(needed)) != kOutside;) {
    // Loads that stay inside the image are more often the same one, and aligned.
    const Index from = std::min(first, std::max<Index>(0, source_image(g) - simd_.lanes));
    if (strips_.back().loads == 0 || loads_.back().from != from) {
      loads_.push_back({static_cast<std::int32_t>(from), 0});
      ++strips_.back().loads;
    }
    for (Index column = 0; column < g.x.kernel; ++column) {
      FlatCall::Tap tap{.weight = static_cast<std::int32_t>(kernel_row * g.x.kernel + column)};
      for (Index lane = 0; lane < targets.size(); ++lane) {
        Index& source = needed[column * targets.size() + lane];
        if (source >= from + simd_.lanes) continue;
        tap.order[lane] = static_cast<std::uint8_t>(std::exchange(source, kOutside) - from);
        tap.lanes |= 1U << lane;
      }
      if (tap.lanes == 0) continue;
      taps_.push_back(tap);
      ++loads_.back().taps;
    }
  }
}

void FlatConvolution::run(int /*phase*/, Index task, Memory /*memory*/) const {
  const Range channels = piece(call_.channels, split_.parts, split_.part_of(task));
  const Range images = piece(images_, split_.slots, split_.slot_of(task));
  FlatCall call = call_;
  call.from += channels.first * call.source_pitch + images.first * call.source_image;
  call.weights += channels.first * call.kernel_size;
  call.to = call.to.at(channels.first, channels.first * call.target_pitch + images.first * call.target_image);
  call.channels = channels.size();
  call.images = images.size();
  simd_.convolve_flat(call);
}

}  // namespace shohin::kernels::cpu
