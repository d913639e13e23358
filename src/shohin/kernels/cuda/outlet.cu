// The end of a sink's reductions. Batch norm's per-channel arithmetic joins the launch that completes its sums, which
// takes a launch out of every layer's path.
#include "shohin/kernels/cuda/outlet.cuh"
#include "shohin/kernels/cuda/record.h"
#include "shohin/kernels/cuda/tasks.cuh"

namespace shohin::kernels::cuda {
namespace {

struct Merging {
  const Partial* partials;
  int channels, slots, reductions;
  float* results[kMaxReductions][2];
  // What follows, in this order.
  int norms, gradients;
  NormCoefficients norm;
  NormGradient gradient[kMaxReductions];

  bool take(const NormCoefficients& n) {
    if (norms + gradients > 0) return false;
    norm = n;
    ++norms;
    return true;
  }

  bool take(const NormGradient& n) {
    if (gradients == kMaxReductions) return false;
    gradient[gradients++] = n;
    return true;
  }
};

SHOHIN_DEVICE Partial merge_lanes(Partial p) {
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    p = merge(p, {from_partner(p.count, distance), from_partner(p.first, distance), from_partner(p.second, distance)});
  return p;
}

/// A block for each channel.
__global__ void __launch_bounds__(kMaxThreads, 4) merge_slots(const Merging __grid_constant__ m) {
  auto& board = *static_cast<ChannelBoard*>(shared_memory());
  const int channel = block_index();
  SHOHIN_KEEP_LOOP for (int reduction = 0; reduction < m.reductions; ++reduction) {
    const Partial* const slots = m.partials + (Index{reduction} * m.channels + channel) * m.slots;
    Partial total{};
    for (int slot = thread_index(); slot < m.slots; slot += block_size()) total = merge(total, slots[slot]);
    total = merge_lanes(total);
    if (lane_index() == 0) board.cells[reduction][0][warp_index()] = total;
  }
  __syncthreads();
  if (thread_index() > 0) return;
  SHOHIN_KEEP_LOOP for (int reduction = 0; reduction < m.reductions; ++reduction) {
    const Partial total = board.total(reduction, 0);
    m.results[reduction][0][channel] = total.first;
    m.results[reduction][1][channel] = total.count > 0 ? total.second / total.count : total.second;
  }
  if (m.norms > 0) compute(m.norm, channel);
  for (int i = 0; i < m.gradients; ++i) compute(m.gradient[i], channel);
}

template <class Norm>
void record_norm(Recorder& recorder, const Norm& n, std::initializer_list<const float*> inputs,
                 std::initializer_list<float*> outputs) {
  Footprint footprint;
  for (const float* input : inputs) footprint.read(input, n.channels);
  for (float* output : outputs) footprint.write(output, n.channels);
  Launch* const merging = recorder.predecessor_of(reinterpret_cast<const void*>(merge_slots), footprint);
  if (merging && merging->arguments_as<Merging>().take(n)) return merging->footprint.add(footprint);
  add_task(recorder, n, n.channels, footprint);
}

}  // namespace

Outlet::Outlet(Recorder& recorder, const Sink& sink, Index channels, Index run, Index slots, Footprint& footprint)
    : chain_(sink.stages), data_(sink.data), channels_(narrow(channels)), slots_(narrow(slots)) {
  for (const Stage& stage : sink.stages) reductions_ += is_reduction(stage.function) ? 1 : 0;
  if (reductions_ > 0) partials_ = recorder.scratch<Partial>(reductions_ * channels * slots);
  footprint.read(sink.stages, channels, run);
  footprint.write(data_, channels * run);
  footprint.write(partials_, reductions_ * channels * slots);
}

void Outlet::finish(Recorder& recorder, const Sink& sink) const {
  if (reductions_ == 0) return;
  Merging merging{partials_, channels_, slots_};
  Footprint footprint;
  footprint.read(partials_, Index{reductions_} * channels_ * slots_);
  for (const Stage& stage : sink.stages) {
    if (!is_reduction(stage.function)) continue;
    for (const int i : {0, 1}) footprint.write(merging.results[merging.reductions][i] = stage.results[i], channels_);
    ++merging.reductions;
  }
  recorder.launch(merge_slots, {channels_, block_for(ceil_div(slots_, 2)), sizeof(ChannelBoard)}, merging, footprint);
}

void record(Recorder& recorder, const NormCoefficients& n) {
  record_norm(recorder, n, {n.mean, n.variance, n.gamma, n.beta}, {n.inverse_std, n.centre, n.scale, n.shift});
}

void record(Recorder& recorder, const NormGradient& n) {
  record_norm(recorder, n, {n.inverse_std, n.centre, n.scale, n.sum, n.standardised_sum}, {n.slope, n.intercept});
}

const void* sample_kernel() { return reinterpret_cast<const void*>(merge_slots); }

}  // namespace shohin::kernels::cuda
