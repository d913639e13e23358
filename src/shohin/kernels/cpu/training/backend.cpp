#include "shohin/kernels/cpu/backend.h"

#include <cblas.h>
#include <omp.h>

#include "shohin/kernels/cpu/axis_job.h"
#include "shohin/kernels/cpu/isa.h"
#include "shohin/kernels/cpu/training/depthwise_stream.h"
#include "shohin/kernels/cpu/training/pointwise_stream.h"
#include "shohin/kernels/cpu/training/woven_depthwise.h"
#include "shohin/kernels/cpu/zero_skipping.h"

namespace shohin::kernels::cpu {
namespace {

void fill_mask(const DropMask& d, Range channels) {
  const std::uint64_t key = random_key(d.counter[0], d.counter[1], d.stream);
  const float kept = 1 / (1 - d.rate);
  float* out = d.mask + channels.first * d.batch * d.pixels;
  for (Index c = channels.first; c < channels.last; ++c) {
    for (Index group = 0; group < d.batch; group += d.lanes) {
      for (Index pixel = 0; pixel < d.pixels; ++pixel) {
        for (Index n = group; n < group + d.lanes; ++n) {
          *out++ = uniform_at(key, (n * d.channels + c) * d.pixels + pixel) < d.rate ? 0 : kept;
        }
      }
    }
  }
}

void multiply_columns(const MatrixProduct& p, Range columns) {
  const auto size = [](Index i) { return static_cast<blasint>(i); };
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);  // Or OpenBLAS would start a team of its own.
  cblas_sgemm(CblasColMajor, p.transpose_a ? CblasTrans : CblasNoTrans, p.transpose_b ? CblasTrans : CblasNoTrans,
              size(p.m), size(columns.size()), size(p.k), 1, p.a, size(p.transpose_a ? p.k : p.m),
              p.b + columns.first * (p.transpose_b ? 1 : p.k), size(p.transpose_b ? p.n : p.k), 0,
              p.c + columns.first * p.m, size(p.m));
  omp_set_num_threads(threads);
}

class CpuTrainingBackend final : public TrainingBackend {
 public:
  CpuTrainingBackend(Isa isa, int threads)
      : machine_{microkernels_of(isa), threads},
        simd_(with_isa(isa, []<Isa I>() -> const TrainingMicrokernels& { return training_microkernels<I>(); })) {}

  KernelPtr prepare(const ConvolutionGradient& gradient) const override {
    if (DepthwiseStream::suits(machine_.simd, gradient))
      return std::make_shared<DepthwiseStream>(machine_, simd_, gradient);
    if (DepthwiseJob::suits(machine_.simd, gradient))
      return std::make_shared<WovenDepthwise>(machine_, simd_, gradient);
    if (PointwiseStream::suits(machine_, gradient)) return std::make_shared<PointwiseStream>(machine_, simd_, gradient);
    return make_convolution(machine_, &simd_, gradient);
  }

  KernelPtr prepare(const MaximumGradient& gradient) const override {
    return std::make_shared<AxisJob>(machine_, simd_, gradient);
  }

  KernelPtr prepare(const NormGradient& n) const override {
    return std::make_shared<LoopJob>(machine_, n.channels, n.channels, [n](Range channels) {
      for (Index c = channels.first; c < channels.last; ++c) compute(n, c);
    });
  }

  KernelPtr prepare(const DropMask& d) const override {
    return std::make_shared<LoopJob>(machine_, d.channels, 5 * d.batch * d.channels * d.pixels,
                                     [d](Range channels) { fill_mask(d, channels); });
  }

  KernelPtr prepare(const Assignment& a) const override {
    return std::make_shared<LoopJob>(machine_, a.batch * a.columns(), 2 * a.batch * a.anchors * a.objects,
                                     [a](Range r) {
                                       for (Index i = r.first; i < r.last; ++i) compute(a, i);
                                     });
  }

  KernelPtr prepare(const Update& u) const override {
    return std::make_shared<LoopJob>(
        machine_, u.size, u.size, [u, update = simd_.update](Range r) { update(u, r.first, r.last); }, kCacheLine);
  }

  KernelPtr prepare(const MatrixProduct& p) const override {
    // OpenBLAS packs all of `a` in each call, so no thread gets more than one piece.
    return std::make_shared<LoopJob>(
        machine_, p.n, p.m * p.n * p.k / machine_.simd.lanes, [p](Range columns) { multiply_columns(p, columns); },
        ceil_div(p.n, machine_.threads));
  }

  /// A depthwise layer costs about as much as fetching its result from memory, where those of this size end up.
  bool recomputes(const ConvolutionGeometry& g) const override {
    constexpr Index kFewestFloats = Index{128} * 1024;
    return is_depthwise(g) && g.lanes == machine_.simd.lanes && g.macs() / g.taps() >= kFewestFloats;
  }

  bool gains_from_zero_inputs(const ConvolutionGeometry& g) const override {
    return skipping_pays_well(machine_.simd, g);
  }

 private:
  Machine machine_;
  const TrainingMicrokernels& simd_;
};

}  // namespace

std::unique_ptr<TrainingBackend> make_training_backend(Isa isa, int threads) {
  return std::make_unique<CpuTrainingBackend>(isa, threads);
}

}  // namespace shohin::kernels::cpu
