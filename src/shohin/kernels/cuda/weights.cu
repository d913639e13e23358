// Weights into the packed order, and their gradients out of it.
#include "shohin/kernels/cuda/convolution.cuh"
#include "shohin/kernels/cuda/record.h"
#include "shohin/kernels/cuda/tasks.cuh"

namespace shohin::kernels::cuda {
namespace {

/// Finds a packed weight in the weights' own tensor.
class WeightOrder {
 public:
  struct Place {
    int offset;  // kOutside for padding.
    int target_channel;
  };

  WeightOrder() = default;
  explicit WeightOrder(const ConvolutionGeometry& g)
      : packing_(g),
        lanes_(g.weight_lanes),
        sources_(narrow(g.sources_per_group())),
        targets_(narrow(g.targets_per_group())),
        run_(narrow(g.coarse_channels * g.taps())),
        transposed_(g.transposed) {}

  constexpr int packed_size() const { return packing_.size; }
  Index size() const { return Index{run_} * (transposed_ ? targets_ : sources_); }

  SHOHIN_DEVICE Place find(int packed) const {
    const int target = packing_.targets.take(packed);
    const int source = packing_.sources.take(packed);
    const int tap = packing_.taps.take(packed);
    const int group = packed;
    if (target >= targets_ || source >= sources_) return {kOutside, 0};
    int coarse = transposed_ ? group * sources_ + source : group * targets_ + target;
    const int lane = lanes_.take(coarse);
    return {(transposed_ ? target : source) * run_ + (coarse * packing_.taps.value() + tap) * lanes_.value() + lane,
            group * targets_ + target};
  }

 private:
  Packing packing_;
  Divisor lanes_;
  int sources_ = 0, targets_ = 0, run_ = 0;
  bool transposed_ = false;
};

struct PackingTask {
  WeightOrder order;
  const float *weights, *scale;
  float* packed;
};

SHOHIN_DEVICE void compute(const PackingTask& task, int i) {
  const auto [offset, channel] = task.order.find(i);
  task.packed[i] = offset == kOutside ? 0 : task.weights[offset] * (task.scale ? task.scale[channel] : 1);
}

struct UnpackingTask {
  WeightOrder order;
  const float* partials;
  float* gradient;
  int slots;
  Divisor team;
};

/// A team for each weight, in whole warps.
SHOHIN_DEVICE void compute(const UnpackingTask& u, int i) {
  const int member = u.team.take(i);
  const int offset = i < u.order.packed_size() ? u.order.find(i).offset : kOutside;
  float sum = 0;
  if (offset != kOutside) {
    for (int slot = member; slot < u.slots; slot += u.team.value())
      sum += u.partials[Index{slot} * u.order.packed_size() + i];
  }
  sum = team_sum(sum, u.team.value());
  if (offset != kOutside && member == 0) u.gradient[offset] = sum;
}

}  // namespace

Packing::Packing(const ConvolutionGeometry& g)
    : taps(g.taps()),
      sources(suits_depthwise(g) ? 1 : round_up(g.sources_per_group(), 4)),
      targets(suits_depthwise(g) ? 1 : round_up(g.targets_per_group(), 4)),
      size(narrow(g.groups * g.taps() * sources.value() * targets.value())) {}

Index packed_size(const ConvolutionGeometry& geometry) { return Packing(geometry).size; }

void record(Recorder& recorder, const WeightPacking& p) {
  const WeightOrder order(p.geometry);
  Footprint footprint;
  footprint.read(p.weights, order.size());
  footprint.read(p.scale, p.geometry.groups * p.geometry.targets_per_group());
  footprint.write(p.packed, order.packed_size());
  add_task(recorder, PackingTask{order, p.weights, p.scale, p.packed}, order.packed_size(), footprint);
}

void record_unpacking(Recorder& recorder, const ConvolutionGeometry& geometry, const float* partials, Index slots,
                      float* gradient) {
  const WeightOrder order(geometry);
  const Index team = team_for(slots, 8);
  Footprint footprint;
  footprint.read(partials, slots * order.packed_size());
  footprint.write(gradient, order.size());
  add_task(recorder, UnpackingTask{order, partials, gradient, narrow(slots), Divisor(team)},
           round_up(order.packed_size() * team, kWarpSize), footprint);
}

}  // namespace shohin::kernels::cuda
