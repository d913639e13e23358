#include "shohin/kernels/cpu/backend.h"

#include "shohin/kernels/cpu/axis_job.h"
#include "shohin/kernels/cpu/direct_convolution.h"
#include "shohin/kernels/cpu/flat_convolution.h"
#include "shohin/kernels/cpu/integer_backend.h"
#include "shohin/kernels/cpu/isa.h"
#include "shohin/kernels/cpu/map_job.h"
#include "shohin/kernels/cpu/ribbon_convolution.h"
#include "shohin/kernels/cpu/sparse_convolution.h"
#include "shohin/kernels/cpu/strip_convolution.h"
#include "shohin/kernels/cpu/winograd_convolution.h"

namespace shohin::kernels::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(Isa isa, int threads, const TrainingBackend* training)
      : machine_{microkernels_of(isa), threads},
        training_(training),
        integers_(machine_, machine_.simd.integers(isa > Isa::neon)) {}

  KernelPtr prepare(const Map& map) const override { return std::make_shared<MapJob>(machine_, map); }
  KernelPtr prepare(const AxisMap& map) const override { return std::make_shared<AxisJob>(machine_, map); }

  KernelPtr prepare(const Convolution& convolution) const override {
    if (convolution.geometry.pattern) return std::make_shared<SparseConvolution>(machine_, convolution);
    const ConvolutionGradient alone{.convolution = convolution};
    return training_ ? training_->prepare(alone) : make_convolution(machine_, nullptr, alone);
  }

  Index packed_size(const ConvolutionGeometry& geometry) const override {
    return geometry.pattern ? std::ssize(geometry.pattern->columns) : PackedWeights(machine_.simd, geometry).size();
  }

  bool gains_from_zeros(const ConvolutionGeometry& geometry, Index nonzeros) const override {
    return SparseConvolution::pays(machine_.simd, geometry, nonzeros);
  }

  KernelPtr prepare(const WeightPacking& p) const override {
    if (p.geometry.pattern)
      return std::make_shared<LoopJob>(machine_, p.geometry.coarse_channels, packed_size(p.geometry),
                                       [p](Range targets) { pack_sparse(p, targets); });
    const PackedWeights packing(machine_.simd, p.geometry);
    return std::make_shared<LoopJob>(machine_, packing.chunks(), packing.size(),
                                     [=](Range chunks) { packing.pack(chunks, p.weights, p.scale, p.packed); });
  }

  KernelPtr prepare(const NormCoefficients& n) const override {
    return std::make_shared<LoopJob>(machine_, n.channels, n.channels, [n](Range channels) {
      for (Index c = channels.first; c < channels.last; ++c) compute(n, c);
    });
  }

  KernelPtr prepare(const Warp& w) const override {
    return std::make_shared<LoopJob>(machine_, w.batch / w.lanes * w.height, 4 * w.batch * w.height * w.width,
                                     [w, warp = machine_.simd.warp](Range rows) { warp(w, rows.first, rows.last); });
  }

  const IntegerBackend* integers() const override { return &integers_; }

 private:
  Machine machine_;
  const TrainingBackend* training_;
  CpuIntegerBackend integers_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(Isa isa, int threads, const TrainingBackend* training) {
  return std::make_unique<CpuBackend>(isa, threads, training);
}

KernelPtr make_convolution(const Machine& machine, const TrainingMicrokernels* training,
                           const ConvolutionGradient& all) {
  if (!all.weight_gradient && RibbonConvolution::suits(machine.simd, all.convolution))
    return std::make_shared<RibbonConvolution>(machine, all.convolution);
  if (!all.weight_gradient && FlatConvolution::suits(machine.simd, all.convolution))
    return std::make_shared<FlatConvolution>(machine, all.convolution);
  if (!all.weight_gradient && StripConvolution::suits(machine.simd, all.convolution))
    return std::make_shared<StripConvolution>(machine, all.convolution);
  if (winograd_size(machine.simd, all.convolution.geometry))
    return std::make_shared<WinogradConvolution>(machine, training, all);
  return std::make_shared<DirectConvolution>(machine, training, all);
}

}  // namespace shohin::kernels::cpu
