#include "shohin/kernels/cpu/sparse_convolution.h"

#include <numeric>

#include "shohin/kernels/cpu/simple_chain.h"
#include "shohin/kernels/cpu/zero_skipping.h"

namespace shohin::kernels::cpu {
namespace {

constexpr Index kOutside = Index{1} << 40;

Index target_run(const ConvolutionGeometry& g) { return g.batch * g.y.coarse * g.x.coarse; }

Index tile_length_for(const Microkernels& simd, const ConvolutionGeometry& g) {
  const Index vectors = ceil_div(target_run(g), simd.lanes);
  return ceil_div(vectors, ceil_div(vectors, SparseCall::kMostVectors)) * simd.lanes;
}

double cycles_for(const Microkernels& simd, const ConvolutionGeometry& g, Index nonzeros) {
  constexpr double kProduct = 0.9;
  constexpr double kStaging = 1.5;
  constexpr double kRow = 10;  // Its end is hard to predict.
  const Index vectors = ceil_div(target_run(g), simd.lanes);
  return static_cast<double>(vectors) *
             (kProduct * static_cast<double>(nonzeros) + kStaging * static_cast<double>(g.fine_channels * g.taps())) +
         kRow * static_cast<double>(g.coarse_channels * ceil_div(vectors, SparseCall::kMostVectors));
}

ConvolutionJob::Split split_for(const Machine& machine, const ConvolutionGeometry& g) {
  const Index tiles = ceil_div(target_run(g), tile_length_for(machine.simd, g));
  const Index tasks = std::min<Index>(machine.threads,
                                      task_count(machine, cycles_for(machine.simd, g, std::ssize(g.pattern->columns))));
  // Threads that share a tile each stage it, so tiles are shared only where there are too few to go round evenly.
  const Index slots = tiles >= 4 * tasks ? tasks : std::gcd(tiles, tasks);
  return {.tiles = tiles, .slots = slots, .target_parts = std::min(tasks / slots, ceil_div(g.coarse_channels, kChunk))};
}

/// The float of a source channel that a tap links with a target, or kOutside.
Index source_of(const ConvolutionGeometry& g, Index target, Index tap) {
  const Index row = target / g.x.coarse * g.y.stride + tap / g.x.kernel * g.y.dilation - g.y.padding;
  const Index column = target % g.x.coarse * g.x.stride + tap % g.x.kernel * g.x.dilation - g.x.padding;
  return row >= 0 && row < g.y.fine && column >= 0 && column < g.x.fine ? row * g.x.fine + column : kOutside;
}

}  // namespace

bool SparseConvolution::pays(const Microkernels& simd, const ConvolutionGeometry& g, Index nonzeros) {
  if (g.transposed || g.groups > 1 || (!is_pointwise(g) && (g.batch > 1 || g.x.stride > 2))) return false;
  const double vectors = static_cast<double>(target_run(g)) / simd.lanes;
  const double per_weight =
      std::max(0.25, vectors * (winograd_size(simd, g) ? 0.3 : 0.58 * time_with_skipping(simd, g)));
  return cycles_for(simd, g, nonzeros) <
         per_weight * static_cast<double>(g.fine_channels * g.coarse_channels * g.taps());
}

SparseConvolution::SparseConvolution(const Machine& machine, const Convolution& c)
    : ConvolutionJob(machine, nullptr, {.convolution = c}, split_for(machine, c.geometry)),
      pattern_(*c.geometry.pattern),
      tile_length_(tile_length_for(simd_, c.geometry)),
      source_pitch_(work_.pointwise ? tile_length_
                                    : c.geometry.taps() * tile_length_ + simd_.lanes),  // A move may overhang.
      stride_(c.geometry.x.stride),
      reads_in_place_(work_.pointwise && source_.plain_source() && source_.run() <= tile_length_),
      outlet_(simplify(c.sink)) {
  const ConvolutionGeometry& g = c.geometry;
  if (reads_in_place_) source_pitch_ = source_.run();
  for (const std::int32_t column : pattern_.columns) {
    const Index at = std::max(column, 0);
    offsets_.push_back(static_cast<std::int32_t>(at / g.taps() * source_pitch_ + at % g.taps() * tile_length_));
  }
  if (!work_.pointwise)
    for_each_block({0, target_run(g)}, tile_length_, [&](Range targets) { list_moves(g, targets); });
  rows_at_ = reserve(reads_in_place_ ? 0 : g.fine_channels * source_pitch_);
  sums_at_ = reserve(outlet_ ? 0 : g.coarse_channels * tile_length_);
}

/// A move writes a whole vector, and takes as many lanes as lie evenly in the source. The next one overwrites the rest.
void SparseConvolution::list_moves(const ConvolutionGeometry& g, Range targets) {
  std::vector<Move>& moves = moves_.emplace_back();
  for (Index tap = 0; tap < g.taps(); ++tap) {
    for (Index first = targets.first, lane = 0; first < targets.last; first += std::exchange(lane, 0)) {
      Move move{.to = static_cast<std::int32_t>(tap * tile_length_ + first - targets.first)};
      for (; first + lane < targets.last && lane < simd_.lanes - first % simd_.lanes; ++lane) {
        const Index source = source_of(g, first + lane, tap);
        if (source == kOutside) continue;
        if (move.lanes == 0) move.from = static_cast<std::int32_t>(source - lane * stride_);
        if (source != move.from + lane * stride_) break;
        move.lanes |= 1U << lane;
      }
      moves.push_back(move);
    }
  }
}

const float* SparseConvolution::stage(Index tile, Range targets, float* rows) const {
  if (reads_in_place_) return source_.plain_source();
  if (work_.pointwise) {
    source_.fill({{0, work_.sources}, targets.first, targets.size()}, rows, {source_pitch_});
  } else {
    simd_.gather({moves_[tile].data(),
                  std::ssize(moves_[tile]),
                  {.step = stride_},
                  source_.inlet().value(),
                  rows,
                  work_.sources,
                  source_.run(),
                  source_pitch_});
  }
  return rows;
}

void SparseConvolution::run_share(const Share& share) const {
  const Index run = sink_.run();
  const Index first = share.targets.first;
  float* const sums = share.memory.scratch + sums_at_;
  Partial* const partials = sink_.open_slot(share.memory.shared, share.slot, share.targets);
  for (Index tile = share.tiles.first; tile < share.tiles.last; ++tile) {
    const Range targets{tile * tile_length_, std::min(run, (tile + 1) * tile_length_)};
    simd_.multiply_sparse({.source = stage(tile, targets, share.memory.scratch + rows_at_),
                           .row_starts = &pattern_.row_starts[first],
                           .offsets = offsets_.data(),
                           .weights = weights_,
                           .rows = share.targets.size(),
                           .length = targets.size(),
                           .target_pitch = outlet_ ? run : tile_length_,
                           .to = outlet_ ? outlet_->at(first, first * run + targets.first) : Outlet{sums}});
    if (!outlet_) sink_.drain({share.targets, targets.first, targets.size()}, sums, {tile_length_}, partials);
  }
}

void pack_sparse(const WeightPacking& p, Range targets) {
  const ConvolutionGeometry& g = p.geometry;
  const WeightLayout layout(g);
  for (Index target = targets.first; target < targets.last; ++target) {
    const float* const own = p.weights + layout.coarse(target);
    for (Index entry = g.pattern->row_starts[target]; entry < g.pattern->row_starts[target + 1]; ++entry) {
      const Index column = g.pattern->columns[entry];
      const float weight = column < 0 ? 0 : own[layout.fine(column / g.taps()) + layout.tap(column % g.taps())];
      p.packed[entry] = weight * (p.scale ? p.scale[target] : 1);
    }
  }
}

}  // namespace shohin::kernels::cpu
