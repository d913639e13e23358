#include "shohin/kernels/cpu/direct_convolution.h"

#include "shohin/kernels/cpu/simple_chain.h"
#include "shohin/kernels/cpu/zero_skipping.h"

namespace shohin::kernels::cpu {

class DirectConvolution::Task {
 public:
  Task(const DirectConvolution& job, const Share& share)
      : job_(job),
        work_(job.work_),
        tiling_(job.tiling_),
        share_(share),
        // Without padding, what lies past a ragged tile's end reaches only results that are dropped.
        sources_{at(job.scratch_.sources),
                 work_.pointwise && !work_.correlates ? 0 : job.scratch_.targets - job.scratch_.sources,
                 at(job.temporary_)},
        companion_{at(job.scratch_.companion), job.scratch_.transposed - job.scratch_.companion, at(job.temporary_)} {}

  void run() {
    Partial* partials = nullptr;
    for (Unit unit = unit_at(share_.groups.first, share_.tiles.first), next; unit.groups.size() > 0; unit = next) {
      next = unit.tile + 1 < share_.tiles.last ? unit_at(unit.groups.first, unit.tile + 1)
                                               : unit_at(unit.groups.last, share_.tiles.first);
      if (job_.prefetches_) look_ahead(unit, next);
      const Range targets = targets_of(unit.groups);
      if (unit.tile == share_.tiles.first) {
        partials = job_.sink_.open_slot(share_.memory.shared, share_.slot, targets);
        if (work_.correlates && !tiling_.outer_products) clear_gradient(unit.groups);
      }
      if (work_.correlates) job_.companion_tiles_.load(unit.origin, targets, companion_);
      for_each_block({0, work_.sources}, tiling_.source_block, [&](Range sources) { accumulate(unit, sources); });
      if (work_.multiplies && !tiling_.writes_in_place) {
        job_.sink_tiles_.store(unit.origin, targets, at(job_.scratch_.targets), at(job_.temporary_), partials);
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

  float* at(Index offset) const { return share_.memory.scratch + offset; }

  Unit unit_at(Index group, Index tile) const {
    return {{group, std::min(group + tiling_.group_block, share_.groups.last)}, tile, job_.origin_of(tile)};
  }

  Range targets_of(Range groups) const { return job_.targets_of(share_, groups); }

  /// Lists what the next unit's products and loads will touch, and what this unit's sink will after its products.
  void look_ahead(const Unit& unit, const Unit& next) {
    const auto announce = [&](const ChainRunner& chain, const TileTransfer& tiles, const Unit& of, Range channels) {
      if (of.groups.size() > 0) chain.announce(tiles.box(of.origin, channels), upcoming_);
    };
    const Unit& written = tiling_.writes_in_place ? next : unit;
    announce(job_.sink_, job_.sink_tiles_, written, targets_of(written.groups));
    announce(job_.companion_, job_.companion_tiles_, next, targets_of(next.groups));
    announce(job_.source_, job_.source_tiles_, next,
             {next.groups.first * work_.sources, next.groups.last * work_.sources});
    lookahead_ = upcoming_.take(unit.groups.size() * work_.sources * work_.taps * share_.targets.size() *
                                tiling_.vectors * work_.passes());
  }

  void clear_gradient(Range groups) const {
    std::fill(share_.gradient + job_.chunk_at(groups.first, share_.targets.first),
              share_.gradient + job_.chunk_at(groups.last - 1, share_.targets.last), 0.0F);
  }

  ProductCall product(const Unit& unit) {
    ProductCall call = job_.product_at(unit.origin);
    call.targets = share_.targets.size();
    call.tile_pitch = job_.target_grid_.channel_pitch();  // The companion's too.
    call.chunk_pitch = job_.packing_.chunk_pitch();
    call.width = job_.packing_.width();
    call.lookahead = job_.prefetches_ ? &lookahead_ : nullptr;
    call.cached_floats = job_.cached_floats_;
    return call;
  }

  float* transposed(Index phase) const {
    return at(job_.scratch_.transposed) +
           phase * round_up(share_.targets.size(), kChunk) * tiling_.vectors * job_.simd_.lanes;
  }

  /// What waits for a tile's first sources, because it depends on how many of them are zero.
  void begin_products(ProductCall call, Index sources) {
    const Phase& sample = job_.phases_.front();
    call.offsets = sample.offsets.data();
    call.depth = sources * sample.taps;
    skips_ = job_.densest_ > 0 && job_.simd_.share_of_nonzeros(call) < job_.densest_;
    if (!tiling_.outer_products) return;
    for (Index p = 0; const Phase& phase : job_.phases_) {
      if (phase.taps > 0) job_.training_->transpose(call, companion_.grid + phase.place, transposed(p), skips_);
      ++p;
    }
  }

  /// Adds these sources' share to the targets and to the weight gradient.
  void accumulate(const Unit& unit, Range sources) {
    const Range channels{unit.groups.first * work_.sources + sources.first,
                         (unit.groups.last - 1) * work_.sources + sources.last};
    ProductCall call = product(unit);
    call.source = job_.stage(unit.origin, channels, sources_);
    if (sources.first == 0) begin_products(call, sources.size());
    for (Index p = 0; const Phase& phase : job_.phases_) {
      call.offsets = phase.offsets.data();
      call.depth = sources.size() * phase.taps;
      const Index weights = job_.chunk_at(unit.groups.first, share_.targets.first) + phase.weights +
                            sources.first * phase.taps * call.width;
      if (work_.multiplies) multiply(call, unit, sources, p, job_.weights_ + weights);
      if (work_.correlates) correlate(call, unit, p, share_.gradient + weights);
      ++p;
    }
  }

  void multiply(ProductCall call, const Unit& unit, Range sources, Index phase, const float* weights) const {
    Outlet outlet{at(job_.scratch_.targets) + job_.phases_[phase].place};
    if (tiling_.writes_in_place) {
      call.tile_pitch = job_.sink_.run();
      outlet = job_.in_place(job_.outlet_, unit.origin, targets_of(unit.groups));
    }
    if (skips_) {
      const Turned sums{at(job_.scratch_.turned) + phase * ceil_div(call.targets, kChunk) * job_.turned_pitch_,
                        job_.turned_pitch_};
      job_.simd_.multiply_nonzeros(call, weights, sums, sources.first > 0);
      if (sources.last == work_.sources) job_.simd_.write_turned(call, sums, outlet);
      return;
    }
    if (sources.first > 0) outlet = {outlet.data, nullptr, outlet.data, outlet.clamp};
    if (sources.last < work_.sources) outlet.clamp = {};

    if (work_.targets == 1) {
      call.targets = unit.groups.size();
      return job_.simd_.multiply_depthwise(call, weights, outlet);
    }
    for (Index g = 0; g < unit.groups.size(); ++g, call.source += call.source_pitch) {
      job_.simd_.multiply(call, weights + job_.chunk_at(g, 0),
                          outlet.at(g * work_.targets, g * work_.targets * call.tile_pitch));
    }
  }

  void correlate(ProductCall call, const Unit& unit, Index phase, float* gradient) const {
    if (tiling_.outer_products) {
      const auto product = skips_ ? job_.training_->correlate_nonzeros : job_.training_->correlate_transposed;
      return product(call, gradient, transposed(phase), unit.tile > share_.tiles.first);
    }
    const float* const companion = companion_.grid + job_.phases_[phase].place;
    for (Index g = 0; g < unit.groups.size(); ++g, call.source += call.source_pitch) {
      job_.training_->correlate(call, gradient + job_.chunk_at(g, 0), companion + g * work_.targets * call.tile_pitch);
    }
  }

  const DirectConvolution& job_;
  const ConvolutionWork& work_;
  const Tiling& tiling_;
  const Share& share_;
  TileTransfer::Staging sources_, companion_;
  LookaheadList upcoming_;
  Lookahead lookahead_{};
  bool skips_ = false;  // The zeros of the current tile.
};

DirectConvolution::DirectConvolution(const Machine& machine, const TrainingMicrokernels* training,
                                     const ConvolutionGradient& all)
    : TiledConvolution(machine, training, all),
      outlet_(simplify(all.convolution.sink).value_or(Outlet{})),
      prefetches_(work_.floats() > kCachedFloats),
      phases_(list_phases()),
      cached_floats_(cached_weights(machine.threads)),
      turned_pitch_((tiling_.vectors * simd_.lanes + 1) * kChunk) {
  const Index chunks = ceil_div(ceil_div(work_.targets, kChunk), tiling_.target_parts);
  const Index targets =
      tiling_.outer_products ? chunks * kChunk : tiling_.group_block * std::min(work_.targets, chunks * kChunk);
  const Index grid = targets * target_grid_.channel_pitch();
  scratch_.sources = reserve(tiling_.reads_in_place ? 0 : tiling_.group_block * tiling_.source_block * source_pitch());
  scratch_.targets = reserve(work_.multiplies && !tiling_.writes_in_place ? grid : 0);
  scratch_.companion = reserve(work_.correlates ? grid : 0);
  scratch_.transposed = reserve(tiling_.outer_products ? grid : 0);
  densest_ = densest_worth_skipping(simd_, work_, std::min(work_.targets, targets), length_at({}));
  scratch_.turned = reserve(work_.multiplies && densest_ > 0 ? work_.target_phases() * chunks * turned_pitch_ : 0);
}

void DirectConvolution::run_share(const Share& share) const { Task(*this, share).run(); }

}  // namespace shohin::kernels::cpu
