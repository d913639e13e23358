#include "shohin/kernels/cpu/training/depthwise_stream.h"

namespace shohin::kernels::cpu {
namespace {

using Call = DepthwiseCall;

constexpr Index kBandCells = 64;
constexpr Index kLeadFloats = 1024;  // Covers the latency of memory, at the pace of the fastest layers.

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

/// For a task that has `rows` of each channel.
Call::Lead lead_of(const Call::Side& side, Range rows) {
  const Index count = std::max<Index>(1, rows.size());
  const Index ahead = ceil_div(kLeadFloats, side.row_pitch);
  return {.distance = ahead / count * side.bundle_pitch + ahead % count * side.row_pitch,
          .turn = (rows.last - ahead % count) * side.row_pitch,
          .gap = side.bundle_pitch - count * side.row_pitch};
}

}  // namespace

bool DepthwiseStream::suits(const Microkernels& simd, const ConvolutionGradient& all) {
  return DepthwiseJob::suits(simd, all) && all.convolution.geometry.lanes == simd.lanes &&
         is_short(all.convolution.source, false) && is_short(all.companion, false) &&
         is_short(all.convolution.sink.stages, true);
}

DepthwiseStream::DepthwiseStream(const Machine& machine, const TrainingMicrokernels& training,
                                 const ConvolutionGradient& all)
    : DepthwiseJob(machine, training, all) {
  call_.from.bundle_pitch = work_.source_run();
  call_.to.bundle_pitch = work_.target_run();
  std::vector<const float*> prefetched{all.convolution.sink.data};
  call_.sources = source_.plain_source();
  if (!call_.sources) call_.source = shorten(all.convolution.source, prefetched);
  call_.companion = shorten(all.companion, prefetched);
  call_.sink = shorten(all.convolution.sink.stages, prefetched);
  call_.destination = all.convolution.sink.data;
  call_.reductions = sink_.reductions();

  call_.stages = true;
  list_bands(kBandCells, call_.sources != nullptr);
  ring_ = reserve(call_.sources ? 0 : call_.ring_rows * call_.from.row_pitch);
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

void DepthwiseStream::run_share(const Share& share) const {
  Call call = call_for(share);
  call.from.lead = lead_of(call.from, {call.first_band->first_source, call.last_band[-1].last_source});
  call.to.lead = lead_of(call.to, share.tiles);
  call.ring = share.memory.scratch + ring_;
  training_->stream_depthwise(call);
}

}  // namespace shohin::kernels::cpu
