#include "shohin/kernels/cpu/convolution_job.h"

namespace shohin::kernels::cpu {
namespace {

Extent halo_of(const ConvolutionWork& work) { return {0, work.y.source.halo, work.x.source.halo}; }

Index run_of(const ConvolutionWork& work, const SideAxis& y, const SideAxis& x) {
  return work.images * y.size * x.size * work.lanes;
}

/// Keeps the padding of a grid at zero. Loads write only cells inside the tensor, so the grid needs clearing
/// only when those are other cells than last time.
class Padding {
 public:
  Padding(const TileGrid& grid, bool exact, float* first, float* last)
      : grid_(grid), exact_(exact), first_(first), last_(last) {}

  void prepare(Extent origin, Extent clipping) {
    if (exact_ && !grid_.clipped(origin)) return void(cleared_ = {});
    if (cleared_ != clipping) std::fill(first_, last_, 0.0F);
    cleared_ = clipping;
  }

 private:
  const TileGrid& grid_;
  bool exact_;
  float *first_, *last_;
  Extent cleared_;  // Empty while the grid is not padded.
};

}  // namespace

/// Some tiles of some groups, for some of their targets.
class ConvolutionJob::Task {
 public:
  Task(const ConvolutionJob& job, Index task, Memory memory)
      : job_(job),
        work_(job.work_),
        tiling_(job.tiling_),
        slot_(task / (tiling_.target_parts * tiling_.group_parts)),
        targets_(piece(work_.targets, tiling_.target_parts, task % tiling_.target_parts, kChunk)),
        groups_(piece(work_.groups, tiling_.group_parts, task / tiling_.target_parts % tiling_.group_parts)),
        tiles_(piece(tiling_.tiles(), tiling_.slots, slot_)),
        memory_(memory) {}

  void run() {
    const Scratch& scratch = job_.scratch_;
    Padding source_padding(job_.source_grid_, tiling_.exact, at(scratch.sources), at(scratch.targets));
    Padding companion_padding(job_.target_grid_, tiling_.exact, at(scratch.companion), at(scratch.transposed));
    Partial* partials = nullptr;
    for (Unit unit = unit_at(groups_.first, tiles_.first), next; unit.groups.size() > 0; unit = next) {
      next = unit.tile + 1 < tiles_.last ? unit_at(unit.groups.first, unit.tile + 1)
                                         : unit_at(unit.groups.last, tiles_.first);
      look_ahead(unit, next);
      if (unit.tile == tiles_.first) {
        partials = job_.sink_.open_slot(memory_.shared, slot_, targets_of(unit.groups));
        if (work_.correlates) clear_gradient(unit.groups);
      }
      const Extent origin = unit.origin;
      const Extent clipping{std::min(tiling_.tile.images, work_.images - origin.images), origin.rows, origin.columns};
      source_padding.prepare(origin, clipping);
      if (work_.correlates) {
        companion_padding.prepare(origin, clipping);
        load_companion(origin, targets_of(unit.groups));
      }
      accumulate(origin, unit.groups);
      if (work_.multiplies) {
        job_.target_grid_.store(job_.sink_, origin, targets_of(unit.groups), at(scratch.targets), at(scratch.temporary),
                                partials);
      }
    }
  }

 private:
  /// One tile of one block of groups.
  struct Unit {
    Range groups;
    Index tile = 0;
    Extent origin;
  };

  float* at(Index offset) const { return memory_.scratch + offset; }

  Unit unit_at(Index group, Index tile) const {
    return {{group, std::min(group + tiling_.group_block, groups_.last)}, tile, origin_of(tile)};
  }

  /// One range, because a task that has only some of the targets takes its groups one at a time.
  Range targets_of(Range groups) const {
    return {groups.first * work_.targets + targets_.first, (groups.last - 1) * work_.targets + targets_.last};
  }

  /// Lists what this unit's sink and the next unit's loads will touch.
  void look_ahead(const Unit& unit, const Unit& next) {
    job_.sink_.announce(job_.target_grid_.box(unit.origin, targets_of(unit.groups)), upcoming_);
    if (next.groups.size() > 0) {
      job_.companion_.announce(job_.target_grid_.box(next.origin, targets_of(next.groups)), upcoming_);
      job_.source_.announce(
          job_.source_grid_.box(next.origin, {next.groups.first * work_.sources, next.groups.last * work_.sources}),
          upcoming_);
    }
    lookahead_ = upcoming_.take(unit.groups.size() * work_.sources * work_.taps * targets_.size() * tiling_.vectors *
                                work_.passes());
  }

  Extent origin_of(Index tile) const {
    const Extent& counts = tiling_.counts;
    return {tile / (counts.columns * counts.rows) * tiling_.tile.images,
            tile / counts.columns % counts.rows * tiling_.tile.rows, tile % counts.columns * tiling_.tile.columns};
  }

  /// Where the packed weights of one target of a group start.
  Index chunk_at(Index group, Index target) const {
    return (group * job_.packing_.chunks_per_group() + ceil_div(target, kChunk)) * job_.packing_.chunk_pitch();
  }

  void clear_gradient(Range groups) const {
    float* const gradient = job_.gradient_slot(memory_, slot_);
    std::fill(gradient + chunk_at(groups.first, targets_.first), gradient + chunk_at(groups.last - 1, targets_.last),
              0.0F);
  }

  ProductCall product() {
    return {.source = nullptr,
            .offsets = nullptr,
            .positions = job_.positions_.data(),
            .depth = 0,
            .vectors = tiling_.vectors,
            .targets = targets_.size(),
            .tile_pitch = job_.target_grid_.pitches().channel,
            .chunk_pitch = job_.packing_.chunk_pitch(),
            .width = job_.packing_.width(),
            .lookahead = &lookahead_};
  }

  float* transposed(Index phase) const {
    return at(job_.scratch_.transposed) +
           phase * round_up(targets_.size(), kChunk) * tiling_.vectors * job_.simd_.lanes;
  }

  void load_companion(Extent origin, Range channels) {
    float* const grid = at(job_.scratch_.companion);
    job_.target_grid_.load(job_.companion_, origin, channels, grid, at(job_.scratch_.temporary));
    if (!tiling_.outer_products) return;
    for (Index p = 0; p < std::ssize(job_.phases_); ++p) {
      if (job_.phases_[p].taps == 0) continue;
      job_.training_->transpose(product(), grid + p * job_.target_grid_.pitches().phase, transposed(p));
    }
  }

  /// Adds every source's share to the targets' grid and to the weight gradient.
  void accumulate(Extent origin, Range groups) {
    float* const sources = at(job_.scratch_.sources);
    for (Index first = 0; first < work_.sources; first += tiling_.source_block) {
      const Index count = std::min(tiling_.source_block, work_.sources - first);
      const Range channels{groups.first * work_.sources + first, (groups.last - 1) * work_.sources + first + count};
      job_.source_grid_.load(job_.source_, origin, channels, sources, at(job_.scratch_.temporary));
      for (Index g = 0; g < groups.size(); ++g) run_products(groups.first, g, {first, first + count});
    }
  }

  void run_products(Index first_group, Index g, Range sources) {
    const TileGrid::Pitches& pitches = job_.target_grid_.pitches();
    ProductCall call = product();
    call.source = at(job_.scratch_.sources) + g * work_.sources * job_.source_grid_.pitches().channel;
    const Index chunk = chunk_at(first_group + g, targets_.first);
    for (Index p = 0; p < std::ssize(job_.phases_); ++p) {
      const Phase& phase = job_.phases_[p];
      call.offsets = phase.offsets.data();
      call.depth = sources.size() * phase.taps;
      const Index weights = chunk + phase.weights + sources.first * phase.taps * call.width;
      const Index in_grid = g * work_.targets * pitches.channel + p * pitches.phase;
      if (work_.multiplies) {
        job_.simd_.multiply(call, job_.weights_ + weights, at(job_.scratch_.targets) + in_grid, sources.first > 0);
      }
      if (!work_.correlates) continue;
      float* const gradient = job_.gradient_slot(memory_, slot_) + weights;
      tiling_.outer_products ? job_.training_->correlate_transposed(call, gradient, transposed(p))
                             : job_.training_->correlate(call, gradient, at(job_.scratch_.companion) + in_grid);
    }
  }

  const ConvolutionJob& job_;
  const ConvolutionWork& work_;
  const Tiling& tiling_;
  Index slot_;
  Range targets_, groups_, tiles_;
  Memory memory_;
  LookaheadList upcoming_;
  Lookahead lookahead_{};
};

ConvolutionJob::ConvolutionJob(const Machine& machine, const TrainingMicrokernels* training,
                               const ConvolutionGradient& all)
    : simd_(machine.simd),
      training_(training),
      work_(all.convolution.geometry, all.convolution.packed != nullptr, all.weight_gradient != nullptr),
      tiling_(choose_tiling(machine, work_)),
      packing_(all.convolution.geometry),
      source_grid_(simd_, work_.y.source, work_.x.source, work_.images, work_.lanes, tiling_.tile, halo_of(work_)),
      target_grid_(simd_, work_.y.target, work_.x.target, work_.images, work_.lanes, tiling_.tile,
                   tiling_.exact ? Extent{} : halo_of(work_)),
      source_(simd_, all.convolution.source, work_.groups * work_.sources,
              run_of(work_, work_.y.source, work_.x.source)),
      sink_(simd_, all.convolution.sink.stages, work_.groups * work_.targets,
            run_of(work_, work_.y.target, work_.x.target), all.convolution.sink.data),
      companion_(simd_, all.companion, work_.groups * work_.targets, sink_.run()),
      weights_(all.convolution.packed),
      weight_gradient_(all.weight_gradient) {
  if (work_.correlates) {
    unpack_tasks_ =
        std::min(packing_.chunks(), task_count(machine, static_cast<double>(packing_.size() * tiling_.slots)));
  }
  sink_.skip_announcing(companion_);
  list_phases();
  list_positions();
  lay_out_scratch();
}

void ConvolutionJob::list_phases() {
  const TileGrid::Pitches& pitches = source_grid_.pitches();
  Index weights = 0;
  for (const auto& rows : work_.y.taps) {
    for (const auto& columns : work_.x.taps) {
      Phase phase{std::ssize(rows) * std::ssize(columns), weights, {}};
      for (Index source = 0; source < tiling_.source_block; ++source) {
        for (const AxisTaps::Tap& row : rows) {
          for (const AxisTaps::Tap& column : columns) {
            const Index source_phase = row.source_phase * std::ssize(work_.x.source.phases) + column.source_phase;
            phase.offsets.push_back(static_cast<std::int32_t>(source * pitches.channel + source_phase * pitches.phase +
                                                              row.shift * pitches.row + column.shift * work_.lanes));
          }
        }
      }
      weights += work_.sources * phase.taps * packing_.width();
      phases_.push_back(std::move(phase));
    }
  }
}

void ConvolutionJob::list_positions() {
  const TileGrid::Pitches& from = source_grid_.pitches();
  const TileGrid::Pitches& to = target_grid_.pitches();
  for (Index v = 0; v < tiling_.vectors; ++v) {
    const Index at = v * simd_.lanes;
    positions_.push_back(
        static_cast<std::int32_t>(at / to.image * from.image + at % to.image / to.row * from.row + at % to.row));
  }
}

void ConvolutionJob::lay_out_scratch() {
  const Index chunks = ceil_div(ceil_div(work_.targets, kChunk), tiling_.target_parts);
  const Index targets =
      tiling_.outer_products ? chunks * kChunk : tiling_.group_block * std::min(work_.targets, chunks * kChunk);
  const Index grid = targets * target_grid_.pitches().channel;
  scratch_.targets = tiling_.group_block * tiling_.source_block * source_grid_.pitches().channel;
  scratch_.companion = scratch_.targets + (work_.multiplies ? grid : 0);
  scratch_.transposed = scratch_.companion + (work_.correlates ? grid : 0);
  scratch_.temporary = scratch_.transposed + (tiling_.outer_products ? grid : 0);
  scratch_.size = scratch_.temporary + std::max(source_grid_.temporary_size(), target_grid_.temporary_size());
}

float* ConvolutionJob::gradient_slot(Memory memory, Index slot) const {
  return memory.shared + sink_.floats_for(tiling_.slots) + slot * gradient_pitch();
}

Job::Needs ConvolutionJob::needs() const {
  return {.tasks = {tiling_.tasks(), unpack_tasks_ + (sink_.reduces() ? 1 : 0)},
          .shared = sink_.floats_for(tiling_.slots) + (work_.correlates ? tiling_.slots * gradient_pitch() : 0),
          .scratch = scratch_.size};
}

void ConvolutionJob::run(int phase, Index task, Memory memory) const {
  if (phase == 0) return Task(*this, task, memory).run();
  if (task == unpack_tasks_) return sink_.merge(memory.shared, tiling_.slots);
  const Range chunks = piece(packing_.chunks(), unpack_tasks_, task);
  for (Index chunk = chunks.first; chunk < chunks.last; ++chunk) {
    packing_.unpack(chunk, gradient_slot(memory, 0), tiling_.slots, gradient_pitch(), weight_gradient_);
  }
}

}  // namespace shohin::kernels::cpu
