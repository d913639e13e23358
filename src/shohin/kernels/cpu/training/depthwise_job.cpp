#include "shohin/kernels/cpu/training/depthwise_job.h"

#include <numeric>
#include <ranges>

namespace shohin::kernels::cpu {
namespace {

using Call = DepthwiseCall;

std::int32_t narrow(Index i) { return static_cast<std::int32_t>(i); }

/// What the tiles and the ring need to know of an axis.
struct Axis : DirectedAxis {
  /// Targets that lie this far apart meet the same sources through neighbouring taps.
  Index target_step() const { return dilation / std::gcd(dilation, stride) * (transposed ? stride : 1); }
  Index source_step() const { return dilation / std::gcd(dilation, stride) * (transposed ? 1 : stride); }

  /// The taps in an order in which those of a run are neighbours.
  std::vector<Index> taps_by_run() const {
    std::vector<Index> taps(kernel);
    std::iota(taps.begin(), taps.end(), 0);
    if (transposed) std::ranges::reverse(taps);
    std::ranges::stable_sort(taps, {}, [&](Index tap) { return tap * dilation % stride; });
    return taps;
  }

  /// The sources from a target's first tap to its last. Both ends grow with the target.
  Range window_of(Index target) const {
    const Index extent = (kernel - 1) * dilation;
    const Index first = transposed ? target + padding - extent : target * stride - padding;
    const Index unit = transposed ? stride : 1;
    const auto inside = [&](Index at) { return std::min(ceil_div(std::max<Index>(0, at), unit), sources()); };
    return {inside(first), inside(first + extent + 1)};
  }

  /// The same for several targets, with both sides counted through all images.
  Range window_of(Range rows) const {
    const auto of = [&](Index row, Index Range::* end) {
      return row / targets() * sources() + window_of(row % targets()).*end;
    };
    return {of(rows.first, &Range::first), of(rows.last - 1, &Range::last)};
  }
};

ConvolutionJob::Split split_of(const Machine& machine, const ConvolutionGradient& all) {
  const ConvolutionWork work(machine.simd, all);
  const ConvolutionGeometry& g = all.convolution.geometry;
  const Index ways = machine.simd.lanes / g.lanes;
  const Index bundles = ceil_div(g.groups, ways);
  const Index images = g.batch / g.lanes;
  const Index rows = images * Axis{{g.y, g.transposed}}.targets();
  const Index cycles = bundles * (work.source_run() + work.target_run()) / g.lanes * work.passes() * 4;
  // Each slot stages the rows around its own too.
  const Division division(machine, task_count(machine, static_cast<double>(cycles)), bundles,
                          std::max(images, rows / (2 * g.y.kernel)));
  return {.tiles = rows, .slots = division.slots, .group_parts = division.parts, .group_grain = ways};
}

}  // namespace

bool DepthwiseJob::suits(const Microkernels& simd, const ConvolutionGradient& all) {
  constexpr Index kLargestRing = Index{1} << 22;  // Floats.
  const ConvolutionGeometry& g = all.convolution.geometry;
  const Index row = std::max(g.x.fine, g.x.coarse) * simd.lanes;
  const Axis y{{g.y, g.transposed}};
  // A band may run on into the next image, and would stage any rows that are cropped on the way.
  const bool crops = y.window_of(Range{0, y.targets()}).size() + y.stride < y.sources();
  const bool fills_half_a_cell = 2 * g.groups * g.lanes >= simd.lanes;
  const bool is_one_image_forwards = g.batch == 1 && !all.weight_gradient;  // Which runs as it does in the runtime.
  return is_depthwise(g) && fills_half_a_cell && !crops && !is_one_image_forwards &&
         row <= kLargestRing / ((y.kernel - 1) * y.dilation + y.stride);
}

DepthwiseJob::DepthwiseJob(const Machine& machine, const TrainingMicrokernels& training, const ConvolutionGradient& all)
    : DepthwiseJob(machine, training, all, split_of(machine, all)) {}

DepthwiseJob::DepthwiseJob(const Machine& machine, const TrainingMicrokernels& training, const ConvolutionGradient& all,
                           Split split)
    : ConvolutionJob(machine, &training, all, split),
      ones_(work_.groups, 1),
      zeros_(work_.groups),
      y_{all.convolution.geometry.y, all.convolution.geometry.transposed},
      x_{all.convolution.geometry.x, all.convolution.geometry.transposed},
      taps_(reserve(2 * work_.taps * simd_.lanes)) {
  const Axis x{x_};
  list_tiles();
  const std::vector<Index> columns = x.taps_by_run();
  for (const std::vector<Index>& phase : packing_.taps()) {
    for (const Index tap : phase)
      tap_order_.push_back(tap - tap % x.kernel + (std::ranges::find(columns, tap % x.kernel) - columns.begin()));
  }
  const Index lanes = simd_.lanes;
  call_ = {.from = {.row_pitch = x.sources() * lanes, .step = x.source_step() * lanes},
           .to = {.row_pitch = x.targets() * lanes, .step = x.target_step() * lanes},
           .first_tile = tiles_.data(),
           .last_tile = tiles_.data() + tiles_.size(),
           .tap_order = tap_order_.data(),
           .taps = work_.taps,
           .ways = split.group_grain,
           .weights = weights_,
           .opens = true,
           .closes = true};
}

void DepthwiseJob::list_tiles() {
  const Axis x{x_};
  const Index lanes = simd_.lanes;
  const Index step = x.source_step();
  const std::vector<Index> taps = x.taps_by_run();
  runs_.reserve(x.targets() * x.kernel);  // The tiles point into it.

  const auto add_tile = [&](Index target, Index cells) {
    const auto first_run = std::ssize(runs_);
    for (Index i = 0; i < x.kernel; ++i) {
      const std::optional<Index> source = x.source_of(target, taps[i]);
      std::uint32_t inside = 0;
      for (Index j = 0; source && j < cells; ++j)
        inside |= *source + j * step >= 0 && *source + j * step < x.sources() ? 1U << j : 0;
      if (inside == 0) continue;
      const auto continues = [&](const Call::Run& run) {
        return run.width < Call::kWidestRun && run.tap == i - run.width &&
               run.from == (*source - run.width * step) * lanes;
      };
      if (std::ssize(runs_) == first_run || !continues(runs_.back()))
        runs_.push_back({narrow(*source * lanes), narrow(i), 0, 0});
      runs_.back().inside |= inside << runs_.back().width++;
    }
    tiles_.push_back({narrow(target * lanes), narrow(cells), runs_.data() + first_run, runs_.data() + runs_.size()});
  };
  for (Index phase = 0; phase < std::min(x.target_step(), x.targets()); ++phase) {
    const Index cells = ceil_div(x.targets() - phase, x.target_step());
    for (Index tiles = ceil_div(cells, Index{4} * simd_.tile_vectors / work_.passes()), i = 0; i < tiles; ++i) {
      const Range own = piece(cells, tiles, i);
      add_tile(phase + own.first * x.target_step(), own.size());
    }
  }
  std::ranges::sort(tiles_, {}, &Call::Tile::to);
}

void DepthwiseJob::list_bands(Index cells, bool in_place) {
  const Index most =
      std::max<Index>(1, cells * y_.targets() / (y_.sources() * x_.sources() + y_.targets() * x_.targets()));
  call_.ring_rows = in_place ? split_.tiles / y_.targets() * y_.sources() : 1;
  for (Index slot = 0; slot < split_.slots; ++slot) {
    const Range own = piece(split_.tiles, split_.slots, slot);
    std::vector<Call::Band>& bands = bands_.emplace_back();
    for (Index count = ceil_div(own.size(), most), staged = 0, i = 0; i < count; ++i) {
      const Range part = piece(own.size(), count, i);
      const Range rows{own.first + part.first, own.first + part.last};
      const Range window = Axis{y_}.window_of(rows);
      bands.push_back({rows.first, rows.last, std::max(staged, window.first), window.last, 0});
      staged = window.last;
      call_.ring_rows = std::max(call_.ring_rows, window.size());
      band_rows_ = std::max(band_rows_, rows.size());
    }
  }
  for (Call::Band& band : bands_ | std::views::join) band.place = band.first_source % call_.ring_rows;
  list_lines();
}

void DepthwiseJob::list_lines() {
  lines_.reserve(split_.tiles * y_.kernel);  // The rows point into it.
  row_starts_.push_back(lines_.data());
  for (Index row = 0; row < split_.tiles; ++row) {
    for (Index tap = 0; tap < y_.kernel; ++tap) {
      const Index source = y_.source_of(row % y_.targets(), tap).value_or(-1);
      if (source < 0 || source >= y_.sources()) continue;
      const Index place = (row / y_.targets() * y_.sources() + source) % call_.ring_rows;
      lines_.push_back({place * call_.from.row_pitch, tap * x_.kernel});
    }
    row_starts_.push_back(lines_.data() + lines_.size());
  }
  call_.row_starts = row_starts_.data();
}

DepthwiseCall DepthwiseJob::call_for(const Share& share) const {
  Call call = call_;
  call.first_band = bands_[share.slot].data();
  call.last_band = call.first_band + bands_[share.slot].size();
  call.first_channel = share.groups.first;
  call.last_channel = share.groups.last;
  call.gradient = share.gradient;
  call.partials = sink_.open_slot(share.memory.shared, share.slot, share.groups);
  call.scratch = share.memory.scratch + taps_;
  return call;
}

}  // namespace shohin::kernels::cpu
