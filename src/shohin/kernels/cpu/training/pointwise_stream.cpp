#include "shohin/kernels/cpu/training/pointwise_stream.h"

#include "shohin/kernels/cpu/zero_skipping.h"

namespace shohin::kernels::cpu {
namespace {

using Call = PointwiseCall;

ConvolutionJob::Split split_of(const Machine& machine, const ConvolutionGradient& all) {
  const ConvolutionWork work(machine.simd, all);
  const Index blocks = ceil_div(work.target_run(), Call::kVectors * machine.simd.lanes);
  const Index cycles = blocks * Call::kVectors * work.sources * work.targets * work.passes() / 2;
  return {.tiles = blocks, .slots = std::min(blocks, task_count(machine, static_cast<double>(cycles) / 4))};
}

}  // namespace

bool PointwiseStream::suits(const Machine& machine, const ConvolutionGradient& all) {
  // A block of the sources, the weights and their gradient should stay in the second-level cache together.
  constexpr Index kMostFloats = Index{192} * 1024;
  const ConvolutionWork work(machine.simd, all);
  const Index block = Call::kVectors * machine.simd.lanes;
  const Index blocks = ceil_div(work.target_run(), block);
  const bool shares_evenly = 5 * work.target_run() >= 4 * block * round_up(blocks, machine.threads);
  if (skipping_pays_well(machine.simd, all.convolution.geometry)) return false;
  return work.pointwise && work.groups == 1 && all.convolution.geometry.batch > 1 && shares_evenly &&
         work.sources * (block + work.passes() * work.targets) <= kMostFloats;
}

PointwiseStream::PointwiseStream(const Machine& machine, const TrainingMicrokernels& training,
                                 const ConvolutionGradient& all)
    : ConvolutionJob(machine, &training, all, split_of(machine, all)),
      block_(Call::kVectors * simd_.lanes),
      pitch_(block_ + simd_.lanes),
      totals_pitch_(ceil_div(work_.sources, simd_.tile_vectors) * Call::kTotals) {
  // Tiles begin at even targets, so no pair of them straddles two chunks of the weights.
  for (Index count = ceil_div(work_.targets, Call::kMostTargets), i = 0; i < count; ++i)
    tiles_.push_back(piece(work_.targets, count, i, 2));
  list_pieces();
  scratch_.results = reserve(Call::kMostTargets * pitch_);
  scratch_.sources = reserve(round_up(work_.sources, simd_.tile_vectors) * pitch_);
  scratch_.companions = reserve(work_.correlates ? Call::kMostTargets * pitch_ : 0);
  scratch_.totals = reserve(work_.correlates ? std::ssize(tiles_) * totals_pitch_ : 0);
  scratch_.end = reserve(0);
}

void PointwiseStream::list_pieces() {
  const auto add = [&](const ChainRunner& chain, Range channels, Index block) {
    for (Index c = channels.first; c < channels.last; ++c) {
      for (const float* tensor : chain.tensors()) {
        for (Index at = 0; at < block_; at += Lookahead::kPiece)
          pieces_.push_back(tensor + c * chain.run() + block * block_ + at);
      }
    }
  };
  // Each tile of targets fetches its share of the next block's sources, and the targets two tiles on.
  const auto tiles = std::ssize(tiles_);
  for (Index i = 0; i < tiles; ++i) {
    add(source_, piece(work_.sources, tiles, i), 1);
    for (const ChainRunner* chain : {&companion_, &sink_}) add(*chain, tiles_[(i + 2) % tiles], (i + 2) / tiles);
  }
  const Index tile = simd_.tile_vectors;
  const Index steps =
      tiles * Call::kVectors *
      ((work_.multiplies ? work_.sources : 0) + (work_.correlates ? round_up(work_.sources, tile) : 0)) / tile;
  period_ = std::max<Index>(1, steps / std::ssize(pieces_));
  pieces_.resize(ceil_div(steps, period_), pieces_.back());
}

void PointwiseStream::run_share(const Share& share) const {
  const auto at = [&](Index offset) { return share.memory.scratch + offset; };
  // Rows past the last source, and floats past the end of the last block, must add nothing to the gradient.
  std::fill(at(scratch_.sources + work_.sources * pitch_), at(scratch_.end), 0.0F);
  Partial* const partials = sink_.open_slot(share.memory.shared, share.slot, share.targets);
  // A copy pays if several tiles of targets then find it in the first-level cache.
  const bool reads_in_place = source_.plain_source() && !work_.correlates && work_.sources >= 3 * work_.targets;
  Pacer pacer{.period = period_};
  Call call{.sources = at(scratch_.sources), .depth = work_.sources, .width = packing_.width(), .pacer = &pacer};
  for_each_block({share.tiles.first * block_, std::min(share.tiles.last * block_, sink_.run())}, block_,
                 [&](Range block) {
                   if (block.size() < block_) std::fill(at(scratch_.sources), at(scratch_.totals), 0.0F);
                   pacer = {pieces_.data(), block.first, period_, 1};
                   if (reads_in_place && block.size() == block_) {
                     call.sources = source_.plain_source() + block.first;
                     call.source_pitch = source_.run();
                   } else {
                     source_.fill({{0, work_.sources}, block.first, block.size()}, at(scratch_.sources), {pitch_});
                     call.sources = at(scratch_.sources);
                     call.source_pitch = pitch_;
                   }
                   call.totals = at(scratch_.totals);
                   for (const Range targets : tiles_) {
                     run_tile(call, {targets, block.first, block.size()}, share.memory.scratch, partials);
                     call.totals += totals_pitch_;
                   }
                 });
  if (work_.correlates) write_gradient(at(scratch_.totals), share.gradient);
}

/// Its few rows stay in the first-level cache wherever they lie, so plain tensors need no copy.
void PointwiseStream::run_tile(PointwiseCall& call, const Box& box, float* scratch, Partial* partials) const {
  const Range targets = box.channels;
  const Index offset = targets.first * sink_.run() + box.offset;
  const float* const companion = box.length == block_ ? companion_.plain_source() : nullptr;
  float* const destination = box.length == block_ ? sink_.plain_destination() : nullptr;
  call.targets = targets.size();
  for (Index i = 0; work_.multiplies && i < targets.size(); i += 2)
    call.weights[i / 2] = weights_ + column_of(targets.first + i, packing_.chunk_pitch());
  if (work_.correlates) {
    call.companions = companion ? companion + offset : scratch + scratch_.companions;
    call.companion_pitch = companion ? sink_.run() : pitch_;
    if (!companion) companion_.fill(box, scratch + scratch_.companions, {pitch_});
  }
  call.results = destination ? destination + offset : scratch + scratch_.results;
  call.result_pitch = destination ? sink_.run() : pitch_;
  training_->stream_pointwise(call);
  if (work_.multiplies && !destination) sink_.drain(box, call.results, {pitch_}, partials);
}

void PointwiseStream::write_gradient(const float* totals, float* gradient) const {
  const Index tile = simd_.tile_vectors;
  for (const Range targets : tiles_) {
    for (Index i = 0; i < targets.size(); ++i) {
      float* column = gradient + column_of(targets.first + i, packing_.chunk_pitch());
      const float* sums = totals + i;
      for (Index k = 0; k < work_.sources; k += tile, sums += Call::kTotals) {
        for (Index j = 0; j < std::min(tile, work_.sources - k); ++j, column += packing_.width())
          *column = sums[j * targets.size()];
      }
    }
    totals += totals_pitch_;
  }
}

}  // namespace shohin::kernels::cpu
