// A convolution as its kernels see it: each target gathers sources through taps.
//
// A transposed convolution gathers too. With a stride of s its targets fall into s phases along each axis, and each
// phase is a dense convolution with its own share of the taps. So no inserted zero is multiplied and nothing is
// scattered. A plain convolution has one phase.
#pragma once

#include <numeric>

#include "shohin/kernels/convolution.h"
#include "shohin/kernels/cuda/patch.cuh"

namespace shohin::kernels::cuda {

/// One phase of one axis. Its target number i reads, through its tap number j, source i * stride + origin + j * reach.
struct AxisPhase {
  int first_target, first_tap, taps, origin;
};

struct WindowAxis {
  int sources, targets, kernel, stride;
  int tap_step, reach;  // From one tap of a phase to its next: in the kernel, and among the sources.
  int shift, dilation;  // Tap t of phase p is at (p + shift + t * dilation) / phases, if that is whole.
  Divisor phases;
  Divisor steps;  // The most targets in a phase.

  WindowAxis() = default;
  WindowAxis(const ConvolutionAxis& a, bool transposed)
      : sources(narrow(transposed ? a.coarse : a.fine)),
        targets(narrow(transposed ? a.fine : a.coarse)),
        kernel(narrow(a.kernel)),
        stride(narrow(transposed ? 1 : a.stride)),
        tap_step(narrow(transposed ? a.stride / std::gcd(a.stride, a.dilation) : 1)),
        reach(narrow(transposed ? -a.dilation * tap_step / a.stride : a.dilation)),
        shift(narrow(transposed ? a.padding : -a.padding)),
        dilation(narrow(transposed ? -a.dilation : a.dilation)),
        phases(transposed ? a.stride : 1),
        steps(ceil_div(targets, phases.value())) {}

  Index most_taps() const { return ceil_div(kernel, tap_step); }

  SHOHIN_DEVICE AxisPhase phase(int p) const {
    if (phases.value() == 1) return {0, 0, kernel, shift};
    for (int tap = 0; tap < tap_step && tap < kernel; ++tap) {
      const int position = p + shift + tap * dilation;
      if (position % phases.value() == 0) return {p, tap, (kernel - tap - 1) / tap_step + 1, position / phases.value()};
    }
    return {p, 0, 0, 0};
  }
};

struct Phase {
  AxisPhase y, x;

  SHOHIN_DEVICE int taps() const { return y.taps * x.taps; }
};

/// A target of a phase, or a source.
struct Site {
  int group, y, x, lane;  // The image is `lane` of that group of lanes.
};

struct Window {
  WindowAxis y, x;
  Divisor lanes;
  int lane_groups;
  int groups, sources, targets;  // The last two count a group's channels.
  int source_run, target_run;

  Window() = default;
  explicit Window(const ConvolutionGeometry& geometry) {
    const ConvolutionGeometry g = flattened(geometry);
    y = {g.y, g.transposed};
    x = {g.x, g.transposed};
    lanes = Divisor(g.lanes);
    lane_groups = narrow(g.batch / g.lanes);
    groups = narrow(g.groups);
    sources = narrow(g.sources_per_group());
    targets = narrow(g.targets_per_group());
    source_run = narrow(g.batch * y.sources * x.sources);
    target_run = narrow(g.batch * y.targets * x.targets);
  }

  Index phases() const { return Index{y.phases.value()} * x.phases.value(); }
  /// The most targets in a channel and a phase.
  Index sites() const { return narrow(Index{lane_groups} * lanes.value() * y.steps.value() * x.steps.value()); }

  SHOHIN_DEVICE Phase phase(int index) const {
    const int along_x = x.phases.take(index);
    return {y.phase(index), x.phase(along_x)};
  }

  SHOHIN_DEVICE Site site(int index) const {
    const int lane = lanes.take(index);
    const int column = x.steps.take(index);
    const int row = y.steps.take(index);
    return {index, row, column, lane};
  }

  /// The position in the kernel of a phase's tap.
  SHOHIN_DEVICE int tap(const Phase& p, int down, int across) const {
    return (p.y.first_tap + down * y.tap_step) * x.kernel + p.x.first_tap + across * x.tap_step;
  }

  // Offsets in a channel, or kOutside.

  SHOHIN_DEVICE int source_offset(const Site& source) const { return offset(source, y.sources, x.sources); }

  SHOHIN_DEVICE int source_offset(const Phase& p, const Site& s, int down, int across) const {
    return source_offset({s.group, s.y * y.stride + p.y.origin + down * y.reach,
                          s.x * x.stride + p.x.origin + across * x.reach, s.lane});
  }

  SHOHIN_DEVICE int target_offset(const Phase& p, const Site& s) const {
    return offset(
        {s.group, s.y * y.phases.value() + p.y.first_target, s.x * x.phases.value() + p.x.first_target, s.lane},
        y.targets, x.targets);
  }

 private:
  SHOHIN_DEVICE int offset(const Site& s, int height, int width) const {
    const auto below = [](int i, int end) { return static_cast<unsigned>(i) < static_cast<unsigned>(end); };
    if (s.group >= lane_groups || !below(s.y, height) || !below(s.x, width)) return kOutside;
    return ((s.group * height + s.y) * width + s.x) * lanes.value() + s.lane;
  }

  /// To a pointwise layer a channel is one row, whose quads are vectors even in a batch of one.
  static ConvolutionGeometry flattened(ConvolutionGeometry g) {
    const auto is_plain = [](const ConvolutionAxis& a) {
      return a.kernel == 1 && a.stride == 1 && a.padding == 0 && a.fine == a.coarse;
    };
    if (!is_plain(g.y) || !is_plain(g.x)) return g;
    const Index run = g.batch * g.y.fine * g.x.fine;
    g.batch = g.lanes = std::gcd(run, 4);
    g.y = {};
    g.x = {run / g.lanes, run / g.lanes};
    return g;
  }
};

}  // namespace shohin::kernels::cuda
