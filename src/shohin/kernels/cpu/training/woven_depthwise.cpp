#include "shohin/kernels/cpu/training/woven_depthwise.h"

namespace shohin::kernels::cpu {
namespace {

using Call = DepthwiseCall;

constexpr Index kBandFloats = 8192;  // Of sources and targets together.

Index start_of(const Box& box, const ChainRunner& chain) { return box.channels.first * chain.run() + box.offset; }

}  // namespace

class WovenDepthwise::Task {
 public:
  Task(const WovenDepthwise& job, const Share& share)
      : job_(job), share_(share), bands_(job.bands_[share.slot]), call_(job.call_for(share)) {
    call_.sources = at(job.scratch_.ring);
    call_.destination = at(job.scratch_.cells);
    call_.companion = {{{Function::load, false, call_.destination, job.ones_.data(), job.zeros_.data()}}, 1};
  }

  void run() {
    for_each_block(share_.groups, job_.block_, [&](Range channels) {
      call_.first_channel = 0;
      call_.last_channel = channels.size();
      if (job_.work_.multiplies) call_.weights = job_.weights_ + channels.first * call_.taps;
      if (job_.work_.correlates) call_.gradient = share_.gradient + channels.first * call_.taps;
      for (const Call::Band& band : bands_) {
        call_.opens = &band == &bands_.front();
        call_.closes = &band == &bands_.back();
        call_.first_band = &band;
        call_.last_band = &band + 1;
        call_.origin = band.first_row;
        stage(channels, {band.first_source, band.last_source});
        const Box targets = box_of(call_.to, channels, {band.first_row, band.last_row});
        if (job_.work_.correlates) load(job_.companion_, targets, call_.destination, call_.to.bundle_pitch);
        job_.training_->stream_depthwise(call_);
        if (job_.work_.multiplies) store(targets);
      }
    });
  }

 private:
  float* at(Index offset) const { return share_.memory.scratch + offset; }

  Box box_of(const Call::Side& side, Range channels, Range rows) const {
    const Index row = side.row_pitch / call_.ways;
    return {channels, rows.first * row, rows.size() * row};
  }

  /// Computes a box of a chain into cells.
  void load(const ChainRunner& chain, const Box& box, float* cells, Index bundle_pitch) const {
    WeaveCall call{chain.plain_source(), cells, call_.ways, box.channels.size(), box.length, chain.run(), bundle_pitch};
    if (call.from) {
      call.from += start_of(box, chain);
    } else {
      call.from = at(job_.scratch_.unwoven);
      call.channel_pitch = round_up(box.length, job_.simd_.lanes);
      chain.fill(box, at(job_.scratch_.unwoven), {call.channel_pitch});
    }
    job_.training_->weave(call);
  }

  void stage(Range channels, Range rows) const {
    for (Index count = 0; rows.size() > 0; rows.first += count) {
      const Index place = rows.first % call_.ring_rows;
      count = std::min(rows.size(), call_.ring_rows - place);
      load(job_.source_, box_of(call_.from, channels, {rows.first, rows.first + count}),
           at(job_.scratch_.ring) + place * call_.from.row_pitch, call_.from.bundle_pitch);
    }
  }

  void store(const Box& box) const {
    const ChainRunner& sink = job_.sink_;
    float* const tensor = sink.plain_destination();
    float* const results = tensor ? tensor + start_of(box, sink) : at(job_.scratch_.unwoven);
    const Index pitch = tensor ? sink.run() : round_up(box.length, job_.simd_.lanes);
    job_.training_->unweave(
        {call_.destination, results, call_.ways, box.channels.size(), box.length, pitch, call_.to.bundle_pitch});
    if (!tensor) sink.drain(box, results, {pitch}, call_.partials);
  }

  const WovenDepthwise& job_;
  const Share& share_;
  const std::vector<Call::Band>& bands_;
  Call call_;
};

WovenDepthwise::WovenDepthwise(const Machine& machine, const TrainingMicrokernels& training,
                               const ConvolutionGradient& all)
    : DepthwiseJob(machine, training, all) {
  list_bands(kBandFloats / simd_.lanes, false);
  const Index ring = call_.ring_rows * call_.from.row_pitch;
  const Index cells = band_rows_ * call_.to.row_pitch;
  call_.from.bundle_pitch = ring;
  call_.to.bundle_pitch = cells;
  const bool in_one_go = std::ranges::all_of(bands_, [](const auto& bands) { return bands.size() == 1; });
  const Index bundles = in_one_go ? std::max<Index>(1, kBandFloats / 2 / (ring + cells)) : 1;
  block_ = bundles * call_.ways;
  scratch_.ring = reserve(bundles * ring);
  scratch_.cells = reserve(bundles * cells);
  // Either side's channels, each rounded up to whole vectors.
  scratch_.unwoven = reserve(bundles * std::max(ring, cells) + block_ * simd_.lanes);
}

void WovenDepthwise::run_share(const Share& share) const { Task(*this, share).run(); }

}  // namespace shohin::kernels::cpu
