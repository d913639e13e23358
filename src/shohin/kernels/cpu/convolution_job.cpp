#include "shohin/kernels/cpu/convolution_job.h"

#include "shohin/kernels/cpu/direct_convolution.h"
#include "shohin/kernels/cpu/strip_convolution.h"
#include "shohin/kernels/cpu/winograd_convolution.h"

namespace shohin::kernels::cpu {

using enum TileTransfer::Direction;

ConvolutionJob::ConvolutionJob(const Machine& machine, const TrainingMicrokernels* training,
                               const ConvolutionGradient& all)
    : simd_(machine.simd),
      training_(training),
      work_(simd_, all),
      tiling_(choose_tiling(machine, work_)),
      y_(tiling_.unfolds_y ? work_.y.unfolded() : work_.y),
      x_(tiling_.unfolds_x ? work_.x.unfolded() : work_.x),
      packing_(simd_, all.convolution.geometry),
      weights_(all.convolution.packed),
      source_grid_(simd_.lanes, y_.source, x_.source, work_.lanes, tiling_.tile),
      target_grid_(simd_.lanes, y_.target, x_.target, work_.lanes, tiling_.tile),
      positions_(source_grid_.vector_offsets()),
      places_(target_grid_.vector_offsets()),
      source_(simd_, all.convolution.source, work_.groups * work_.sources, work_.source_run()),
      sink_(simd_, all.convolution.sink.stages, work_.groups * work_.targets, work_.target_run(),
            all.convolution.sink.data),
      companion_(simd_, all.companion, work_.groups * work_.targets, work_.target_run()),
      source_tiles_(simd_, source_grid_, source_, load, work_.images, tiling_.counts),
      sink_tiles_(simd_, target_grid_, sink_, store, work_.images, work_.multiplies ? tiling_.counts : Extent{}),
      companion_tiles_(simd_, target_grid_, companion_, load, work_.images,
                       work_.correlates ? tiling_.counts : Extent{}),
      weight_gradient_(all.weight_gradient) {
  if (work_.correlates) {
    unpack_tasks_ =
        std::min(packing_.chunks(), task_count(machine, static_cast<double>(packing_.size() * tiling_.slots)));
  }
  sink_.skip_announcing(companion_);
  temporary_ = reserve(
      std::max({source_tiles_.temporary_size(), sink_tiles_.temporary_size(), companion_tiles_.temporary_size()}));
}

Extent ConvolutionJob::origin_of(Index tile) const {
  const Extent& counts = tiling_.counts;
  return {tile / (counts.columns * counts.rows) * tiling_.tile.images,
          tile / counts.columns % counts.rows * tiling_.tile.rows, tile % counts.columns * tiling_.tile.columns};
}

Index ConvolutionJob::length_at(Extent origin) const {
  const Extent& tile = tiling_.tile;
  const Index rows = (std::min(tile.images, work_.images - origin.images) - 1) * tile.rows +
                     std::min(tile.rows, work_.y.cells - origin.rows);
  return ((rows - 1) * tile.columns + std::min(tile.columns, work_.x.cells - origin.columns)) * work_.lanes;
}

Index ConvolutionJob::chunk_at(Index group, Index target) const {
  return (group * packing_.chunks_per_group() + ceil_div(target, kChunk)) * packing_.chunk_pitch();
}

float* ConvolutionJob::gradient_slot(Memory memory, Index slot) const {
  return memory.shared + sink_.floats_for(tiling_.slots) + slot * gradient_pitch();
}

Job::Needs ConvolutionJob::needs() const {
  return {.tasks = {tiling_.tasks(), unpack_tasks_ + (sink_.reduces() ? 1 : 0)},
          .shared = sink_.floats_for(tiling_.slots) + (work_.correlates ? tiling_.slots * gradient_pitch() : 0),
          .scratch = scratch_ + kOverRead};
}

void ConvolutionJob::run(int phase, Index task, Memory memory) const {
  if (phase == 0) {
    const Index slot = task / (tiling_.target_parts * tiling_.group_parts);
    return run_share(
        {.tiles = piece(tiling_.tiles(), tiling_.slots, slot),
         .groups = piece(work_.groups, tiling_.group_parts, task / tiling_.target_parts % tiling_.group_parts),
         .targets = piece(work_.targets, tiling_.target_parts, task % tiling_.target_parts, kChunk),
         .slot = slot,
         .gradient = work_.correlates ? gradient_slot(memory, slot) : nullptr,
         .memory = memory});
  }
  if (task == unpack_tasks_) return sink_.merge(memory.shared, tiling_.slots);
  const Range chunks = piece(packing_.chunks(), unpack_tasks_, task);
  for (Index chunk = chunks.first; chunk < chunks.last; ++chunk) {
    packing_.unpack(*training_, chunk, gradient_slot(memory, 0), tiling_.slots, gradient_pitch(), weight_gradient_);
  }
}

KernelPtr make_convolution(const Machine& machine, const TrainingMicrokernels* training,
                           const ConvolutionGradient& all) {
  if (!all.weight_gradient && StripConvolution::suits(machine.simd, all.convolution))
    return std::make_shared<StripConvolution>(machine, all.convolution);
  if (winograd_size(machine.simd, all.convolution.geometry))
    return std::make_shared<WinogradConvolution>(machine, training, all);
  return std::make_shared<DirectConvolution>(machine, training, all);
}

}  // namespace shohin::kernels::cpu
