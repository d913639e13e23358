#include "shohin/kernels/cpu/convolution_job.h"

namespace shohin::kernels::cpu {

ConvolutionJob::ConvolutionJob(const Machine& machine, const TrainingMicrokernels* training,
                               const ConvolutionGradient& all, Split split)
    : split_(split),
      simd_(machine.simd),
      training_(training),
      work_(simd_, all),
      packing_(simd_, all.convolution.geometry),
      weights_(all.convolution.packed),
      source_(simd_, all.convolution.source, work_.groups * work_.sources, work_.source_run()),
      sink_(simd_, all.convolution.sink.stages, work_.groups * work_.targets, work_.target_run(),
            all.convolution.sink.data),
      companion_(simd_, all.companion, work_.groups * work_.targets, work_.target_run()),
      weight_gradient_(all.weight_gradient) {
  if (work_.correlates) {
    unpack_tasks_ =
        std::min(packing_.chunks(), task_count(machine, static_cast<double>(packing_.size() * split_.slots)));
  }
  sink_.skip_announcing(companion_);
}

Index ConvolutionJob::chunk_at(Index group, Index target) const {
  return (group * packing_.chunks_per_group() + ceil_div(target, kChunk)) * packing_.chunk_pitch();
}

float* ConvolutionJob::gradient_slot(Memory memory, Index slot) const {
  return memory.shared + sink_.floats_for(split_.slots) + slot * gradient_pitch();
}

Job::Needs ConvolutionJob::needs() const {
  return {.tasks = {split_.slots * split_.group_parts * split_.target_parts, unpack_tasks_ + (sink_.reduces() ? 1 : 0)},
          .shared = sink_.floats_for(split_.slots) + (work_.correlates ? split_.slots * gradient_pitch() : 0),
          .scratch = scratch_ + kOverRead};
}

void ConvolutionJob::run(int phase, Index task, Memory memory) const {
  if (phase == 0) {
    const Index slot = task / (split_.target_parts * split_.group_parts);
    return run_share({.tiles = piece(split_.tiles, split_.slots, slot),
                      .groups = piece(work_.groups, split_.group_parts, task / split_.target_parts % split_.group_parts,
                                      split_.group_grain),
                      .targets = piece(work_.targets, split_.target_parts, task % split_.target_parts, kChunk),
                      .slot = slot,
                      .gradient = work_.correlates ? gradient_slot(memory, slot) : nullptr,
                      .memory = memory});
  }
  if (task == unpack_tasks_) return sink_.merge(memory.shared, split_.slots);
  packing_.unpack(*training_, piece(packing_.chunks(), unpack_tasks_, task), gradient_slot(memory, 0), split_.slots,
                  gradient_pitch(), weight_gradient_);
}

}  // namespace shohin::kernels::cpu
