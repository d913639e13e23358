#include "shohin/kernels/cpu/winograd_convolution.h"

namespace shohin::kernels::cpu {
namespace {

constexpr Index kStagedChannels = 8;  // Their grids stay in cache between a chain and a transform.

}  // namespace

WinogradConvolution::Points::Points(const Microkernels& simd, Index channels, Index vectors)
    : channel_pitch(std::min<Index>(vectors, simd.tile_vectors) * simd.lanes) {
  // Odd numbers of lines keep columns and points out of each other's cache sets.
  const auto spread = [](Index floats) { return (ceil_div(floats, kCacheLine) | 1) * kCacheLine; };
  const Index column_pitch = spread(channels * channel_pitch);
  point_pitch = spread(ceil_div(vectors, simd.tile_vectors) * column_pitch);
  for (Index v = 0; v < vectors; ++v) {
    positions.push_back(
        static_cast<std::int32_t>(v / simd.tile_vectors * column_pitch + v % simd.tile_vectors * simd.lanes));
  }
}

TransformCall::Side WinogradConvolution::Points::side(Index size) const {
  TransformCall::Side side = TransformCall::Side::square(size + 2, point_pitch, channel_pitch);
  side.positions = positions.data();
  return side;
}

class WinogradConvolution::Task {
 public:
  Task(const WinogradConvolution& job, const Share& share)
      : job_(job),
        work_(job.work_),
        share_(share),
        sources_{at(job.scratch_.source_grid), kStagedChannels * job.source_patches_.pitch, at(job.temporary_)},
        companion_{at(job.scratch_.companion_grid), kStagedChannels * job.target_patches_.pitch, at(job.temporary_)},
        partials_(job.sink_.open_slot(share.memory.shared, share.slot, share.targets)) {}

  void run(Index tile) {
    origin_ = job_.origin_of(tile);
    length_ = job_.length_at(origin_);
    for_each_block({0, work_.sources}, kStagedChannels, [&](Range channels) {
      job_.source_tiles_.load(origin_, channels, sources_);
      job_.simd_.transform_sources(
          transform(channels, sources_.grid, job_.source_patches_,
                    at(job_.scratch_.sources) + channels.first * job_.source_points_.channel_pitch,
                    job_.source_points_.side(work_.winograd)));
    });
    for_each_block(share_.targets, job_.tiling_.target_block, [&](Range targets) {
      if (work_.correlates) load_companion(targets);
      for (Index point = 0; point < work_.taps; ++point) run_products(targets, point, tile > share_.tiles.first);
      if (work_.multiplies) store(targets);
    });
  }

 private:
  float* at(Index offset) const { return share_.memory.scratch + offset; }

  TransformCall transform(Range channels, const float* from, const TransformCall::Side& in, float* to,
                          const TransformCall::Side& out) const {
    return {work_.winograd, channels.size(), ceil_div(length_, job_.simd_.lanes), from, to, in, out};
  }

  void load_companion(Range targets) {
    const Points& points = job_.target_points_;
    for_each_block(targets, kStagedChannels, [&](Range channels) {
      job_.companion_tiles_.load(origin_, channels, companion_);
      float* const to = at(job_.scratch_.companion) + (channels.first - targets.first) * points.channel_pitch;
      job_.training_->transform_companion(
          transform(channels, companion_.grid, job_.target_patches_, to, points.side(work_.winograd)));
    });
  }

  void store(Range targets) const {
    const Points& points = job_.target_points_;
    float* const grid = at(job_.scratch_.target_grid);
    for_each_block(targets, kStagedChannels, [&](Range channels) {
      const float* const from = at(job_.scratch_.targets) + (channels.first - targets.first) * points.channel_pitch;
      job_.simd_.restore_targets(transform(channels, from, points.side(work_.winograd), grid, job_.target_patches_));
      job_.sink_tiles_.store(origin_, channels, grid, at(job_.temporary_), partials_);
    });
  }

  void run_products(Range targets, Index point, bool adds_to_gradient) const {
    const Points& in = job_.source_points_;
    const Points& out = job_.target_points_;
    ProductCall call{.offsets = job_.offsets_.data(),
                     .positions = in.positions.data(),
                     .places = out.positions.data(),
                     .length = length_,
                     .targets = targets.size(),
                     .tile_pitch = out.channel_pitch,
                     .chunk_pitch = job_.packing_.chunk_pitch(),
                     .width = kChunk};
    float* const sums = at(job_.scratch_.targets) + point * out.point_pitch;
    float* const transposed = at(job_.scratch_.transposed);
    if (work_.correlates)
      job_.training_->transpose(call, at(job_.scratch_.companion) + point * out.point_pitch, transposed, false);
    for_each_block({0, work_.sources}, job_.tiling_.source_block, [&](Range sources) {
      call.source = at(job_.scratch_.sources) + point * in.point_pitch + sources.first * in.channel_pitch;
      call.depth = sources.size();
      const Index weights = job_.chunk_at(0, targets.first) + (point * work_.sources + sources.first) * kChunk;
      if (work_.multiplies)
        job_.simd_.multiply(call, job_.weights_ + weights,
                            {.data = sums, .addend = sources.first > 0 ? sums : nullptr});
      if (work_.correlates)
        job_.training_->correlate_transposed(call, share_.gradient + weights, transposed, adds_to_gradient);
    });
  }

  const WinogradConvolution& job_;
  const ConvolutionWork& work_;
  const Share& share_;
  TileTransfer::Staging sources_, companion_;
  Partial* partials_;
  Extent origin_;
  Index length_ = 0;
};

WinogradConvolution::WinogradConvolution(const Machine& machine, const TrainingMicrokernels* training,
                                         const ConvolutionGradient& all)
    : TiledConvolution(machine, training, all),
      source_points_(simd_, work_.sources, tiling_.vectors),
      target_points_(simd_, tiling_.target_block, tiling_.vectors) {
  source_patches_.positions = positions_.data();
  source_patches_.pitch = source_grid_.channel_pitch();
  for (Index i = 0; i < work_.winograd + 2; ++i) {
    const AxisTaps::Tap& row = y_.taps[0][i];
    const AxisTaps::Tap& column = x_.taps[0][i];
    source_patches_.rows[i] = source_grid_.offset(row.source_phase, 0, {0, row.shift, 0});
    source_patches_.columns[i] = source_grid_.offset(0, column.source_phase, {0, 0, column.shift});
  }
  target_patches_.positions = places_.data();
  target_patches_.pitch = target_grid_.channel_pitch();
  for (Index i = 0; i < work_.winograd; ++i) {
    target_patches_.rows[i] = target_grid_.offset(i, 0, {});
    target_patches_.columns[i] = target_grid_.offset(0, i, {});
  }
  for (Index source = 0; source < tiling_.source_block; ++source) {
    offsets_.push_back(static_cast<std::int32_t>(source * source_points_.channel_pitch));
  }

  const Index grid = kStagedChannels * target_patches_.pitch;
  const Index points = work_.taps * target_points_.point_pitch;
  scratch_ = {.source_grid = reserve(kStagedChannels * source_patches_.pitch),
              .companion_grid = reserve(work_.correlates ? grid : 0),
              .target_grid = reserve(work_.multiplies ? grid : 0),
              .sources = reserve(work_.taps * source_points_.point_pitch),
              .targets = reserve(work_.multiplies ? points : 0),
              .companion = reserve(work_.correlates ? points : 0),
              .transposed = reserve(work_.correlates ? target_points_.point_pitch : 0)};
}

void WinogradConvolution::run_share(const Share& share) const {
  Task task(*this, share);
  for (Index tile = share.tiles.first; tile < share.tiles.last; ++tile) task.run(tile);
}

}  // namespace shohin::kernels::cpu
