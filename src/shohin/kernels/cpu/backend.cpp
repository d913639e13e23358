#include "shohin/kernels/cpu/backend.h"

#include <cmath>

#include "shohin/kernels/cpu/axis_job.h"
#include "shohin/kernels/cpu/convolution_job.h"
#include "shohin/kernels/cpu/isa.h"
#include "shohin/kernels/cpu/map_job.h"

namespace shohin::kernels::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(Isa isa, int threads) : machine_{microkernels_of(isa), threads} {}

  KernelPtr prepare(const Map& map) const override { return std::make_shared<MapJob>(machine_, map); }
  KernelPtr prepare(const AxisMap& map) const override { return std::make_shared<AxisJob>(machine_, map); }

  KernelPtr prepare(const Convolution& convolution) const override {
    return make_convolution(machine_, nullptr, {.convolution = convolution});
  }

  Index packed_size(const ConvolutionGeometry& geometry) const override {
    return PackedWeights(machine_.simd, geometry).size();
  }

  KernelPtr prepare(const WeightPacking& p) const override {
    const PackedWeights packing(machine_.simd, p.geometry);
    return std::make_shared<LoopJob>(machine_, packing.chunks(), packing.size(), [=](Range chunks) {
      for (Index chunk = chunks.first; chunk < chunks.last; ++chunk) packing.pack(chunk, p.weights, p.scale, p.packed);
    });
  }

  KernelPtr prepare(const NormCoefficients& n) const override {
    return std::make_shared<LoopJob>(machine_, n.channels, n.channels, [n](Range channels) {
      for (Index c = channels.first; c < channels.last; ++c) {
        n.inverse_std[c] = 1 / std::sqrt(n.variance[c] + n.epsilon);
        n.centre[c] = -n.mean[c] * n.inverse_std[c];
        n.scale[c] = n.gamma[c] * n.inverse_std[c];
        n.shift[c] = n.beta[c] - n.mean[c] * n.scale[c];
      }
    });
  }

  KernelPtr prepare(const Warp& w) const override {
    return std::make_shared<LoopJob>(machine_, w.batch / w.lanes * w.height, 4 * w.batch * w.height * w.width,
                                     [w, warp = machine_.simd.warp](Range rows) { warp(w, rows.first, rows.last); });
  }

 private:
  Machine machine_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(Isa isa, int threads) { return std::make_unique<CpuBackend>(isa, threads); }

}  // namespace shohin::kernels::cpu
