#include "shohin/kernels/cpu/training/depthwise_stream.h"

#include <numeric>

namespace shohin::kernels::cpu {
namespace {

using Call = DepthwiseCall;

constexpr Index kLeadFloats = 1024;  // Covers the latency of memory, at the pace of the fastest layers.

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
};

bool is_short(const std::vector<Stage>& stages, bool is_sink) {
  const auto allowed = [&](const Stage& stage) {
    const Function f = stage.function;
    const bool reads = !is_unary(f) && f != Function::affine && f != Function::moments;
    if (stage.operand.scalar_shift || (reads && !stage.operand.data)) return false;
    return (!is_sink && &stage == stages.data()) || std::ranges::count(ShortChain::kInSources, f) > 0 ||
           (is_sink && std::ranges::count(ShortChain::kOnlyInSinks, f) > 0);
  };
  return std::ssize(stages) <= ShortChain::kLongest && std::ranges::all_of(stages, allowed);
}

ConvolutionJob::Split split_of(const Machine& machine, const ConvolutionGradient& all) {
  const ConvolutionWork work(machine.simd, all);
  const ConvolutionGeometry& g = all.convolution.geometry;
  const Index images = g.batch / g.lanes;
  const Index rows = images * Axis{{g.y, g.transposed}}.targets();
  const Index cycles = g.groups * (work.source_run() + work.target_run()) / g.lanes * work.passes() * 4;
  // Each slot stages the rows around its own too.
  const Division division(machine, task_count(machine, static_cast<double>(cycles)), g.groups,
                          std::max(images, rows / (2 * g.y.kernel)));
  return {.tiles = rows, .slots = division.slots, .group_parts = division.parts};
}

/// For a task that has `rows` of each channel.
Call::Lead lead_of(const Call::Side& side, Range rows) {
  const Index count = std::max<Index>(1, rows.size());
  const Index ahead = ceil_div(kLeadFloats, side.row_pitch);
  return {.distance = ahead / count * side.channel_pitch + ahead % count * side.row_pitch,
          .turn = (rows.last - ahead % count) * side.row_pitch,
          .gap = side.channel_pitch - count * side.row_pitch};
}

}  // namespace

bool DepthwiseStream::suits(const Microkernels& simd, const ConvolutionGradient& all) {
  const ConvolutionGeometry& g = all.convolution.geometry;
  constexpr Index kLargestRing = Index{1} << 22;  // Floats.
  const Axis x{{g.x, g.transposed}};
  const Index row = (x.sources() + 2 * x.source_step() * Call::kMostCells) * g.lanes;
  return row <= kLargestRing / ((g.y.kernel - 1) * g.y.dilation + 1) && g.lanes == simd.lanes && is_depthwise(g) &&
         is_short(all.convolution.source, false) && is_short(all.companion, false) &&
         is_short(all.convolution.sink.stages, true);
}

DepthwiseStream::DepthwiseStream(const Machine& machine, const TrainingMicrokernels& training,
                                 const ConvolutionGradient& all)
    : ConvolutionJob(machine, &training, all, split_of(machine, all)), ones_(work_.groups, 1), zeros_(work_.groups) {
  const ConvolutionGeometry& g = all.convolution.geometry;
  const Axis y{{g.y, g.transposed}};
  const Axis x{{g.x, g.transposed}};
  call_.from = {y.sources(), x.sources() * g.lanes, work_.source_run(), x.source_step() * g.lanes, {}};
  call_.to = {y.targets(), x.targets() * g.lanes, work_.target_run(), x.target_step() * g.lanes, {}};

  std::vector<const float*> prefetched{all.convolution.sink.data};
  call_.source = shorten(all.convolution.source, prefetched);
  call_.companion = shorten(all.companion, prefetched);
  call_.sink = shorten(all.convolution.sink.stages, prefetched);
  call_.destination = all.convolution.sink.data;
  call_.reductions = sink_.reductions();

  ring_size_ = list_rows(g, list_tiles(g));
  const std::vector<Index> columns = x.taps_by_run();
  for (const std::vector<Index>& phase : packing_.taps()) {
    for (const Index tap : phase)
      tap_order_.push_back(tap - tap % x.kernel + (std::ranges::find(columns, tap % x.kernel) - columns.begin()));
  }
  call_.rows = rows_.data();
  call_.first_tile = tiles_.data();
  call_.last_tile = tiles_.data() + tiles_.size();
  call_.ring_rows = ring_rows_.data();
  call_.tap_order = tap_order_.data();
  call_.taps = g.taps();
  call_.weights = weights_;
  taps_ = reserve(2 * g.taps() * g.lanes);
  ring_ = reserve(ring_size_);
}

ShortChain DepthwiseStream::shorten(const std::vector<Stage>& stages, std::vector<const float*>& prefetched) const {
  ShortChain chain{};
  for (const auto& [function, term, results] : stages) {
    chain.steps[chain.length++] = {function, std::ranges::count(prefetched, term.data) == 0, term.data,
                                   term.scale ? term.scale : ones_.data(), term.shift ? term.shift : zeros_.data()};
    prefetched.push_back(term.data);
  }
  return chain;
}

Range DepthwiseStream::list_tiles(const ConvolutionGeometry& g) {
  const Axis x{{g.x, g.transposed}};
  const Index widest = work_.correlates ? 2 * simd_.tile_vectors : Call::kMostCells;
  const Index step = x.source_step();
  const std::vector<Index> taps = x.taps_by_run();
  Range columns{0, x.sources()};
  runs_.reserve(x.targets() * x.kernel);  // The tiles point into it.

  const auto add_tile = [&](Index target, Index cells) {
    const auto first_run = std::ssize(runs_);
    for (Index i = 0; i < x.kernel; ++i) {
      const std::optional<Index> source = x.source_of(target, taps[i]);
      if (!source || *source >= x.sources() || *source + (cells - 1) * step < 0) continue;
      columns = {std::min(columns.first, *source), std::max(columns.last, *source + (cells - 1) * step + 1)};
      const auto continues = [&](const Call::Run& run) {
        return run.width < Call::kWidestRun && run.tap + run.width == i &&
               run.from == (*source - run.width * step) * g.lanes;
      };
      if (std::ssize(runs_) == first_run || !continues(runs_.back()))
        runs_.push_back({narrow(*source * g.lanes), narrow(i), 0});
      ++runs_.back().width;
    }
    tiles_.push_back({narrow(target * g.lanes), narrow(cells), runs_.data() + first_run, runs_.data() + runs_.size()});
  };
  for (Index phase = 0; phase < std::min(x.target_step(), x.targets()); ++phase) {
    const Index cells = ceil_div(x.targets() - phase, x.target_step());
    for (Index tiles = ceil_div(cells, widest), i = 0; i < tiles; ++i) {
      const Range own = piece(cells, tiles, i);
      add_tile(phase + own.first * x.target_step(), own.size());
    }
  }
  std::ranges::sort(tiles_, {}, &Call::Tile::to);
  return columns;
}

Index DepthwiseStream::list_rows(const ConvolutionGeometry& g, Range columns) {
  const Axis y{{g.y, g.transposed}};
  const Index height = std::min(y.sources(), (y.kernel - 1) * y.dilation / (g.transposed ? y.stride : 1) + 1);
  for (Index row = 0; row < y.sources(); ++row)
    ring_rows_.push_back(narrow((row % height * columns.size() - columns.first) * g.lanes));
  lines_.reserve(y.targets() * y.kernel);  // The rows point into it.
  for (Index target = 0; target < y.targets(); ++target) {
    const Call::Line* const first = lines_.data() + lines_.size();
    for (Index tap = 0; tap < y.kernel; ++tap) {
      const Index source = y.source_of(target, tap).value_or(-1);
      if (source >= 0 && source < y.sources()) lines_.push_back({ring_rows_[source], narrow(tap * g.x.kernel)});
    }
    const Range window = y.window_of(target);
    rows_.push_back({narrow(window.first), narrow(window.last), first, lines_.data() + lines_.size()});
  }
  return height * columns.size() * g.lanes;
}

void DepthwiseStream::run_share(const Share& share) const {
  Call call = call_;
  call.first_channel = share.groups.first;
  call.last_channel = share.groups.last;
  call.first_row = share.tiles.first;
  call.last_row = share.tiles.last;
  call.first_image = call.first_row / call.to.rows;
  const auto source_row = [&](Index row, std::int32_t Call::Row::* end) {
    return row / call.to.rows * call.from.rows + rows_[row % call.to.rows].*end;
  };
  call.from.lead = lead_of(call.from, {source_row(call.first_row, &Call::Row::first_source),
                                       source_row(call.last_row - 1, &Call::Row::last_source)});
  call.to.lead = lead_of(call.to, share.tiles);
  call.gradient = share.gradient;
  call.partials = sink_.open_slot(share.memory.shared, share.slot, share.groups);
  call.scratch = share.memory.scratch + taps_;
  call.ring = share.memory.scratch + ring_;
  std::fill_n(call.ring, ring_size_, 0.0F);
  training_->stream_depthwise(call);
}

}  // namespace shohin::kernels::cpu
