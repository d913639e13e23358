// The GPU's back end. Its kernels are jobs, which record their launches when the device loads a plan.
#pragma once

#include <functional>

#include "shohin/kernels/cuda/record.h"

namespace shohin::kernels::cuda {

struct Job final : Kernel {
  std::function<void(Recorder&)> record_in;

  template <class Work>
  explicit Job(const Work& work) : record_in([work](Recorder& recorder) { record(recorder, work); }) {}
};

class CudaBackend final : public Backend, public TrainingBackend {
 public:
  KernelPtr prepare(const Map& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const AxisMap& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const Convolution& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const WeightPacking& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const NormCoefficients& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const Warp& work) const override { return std::make_shared<Job>(work); }
  Index packed_size(const ConvolutionGeometry& geometry) const override { return cuda::packed_size(geometry); }

  KernelPtr prepare(const ConvolutionGradient& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const MaximumGradient& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const NormGradient& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const DropMask& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const Assignment& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const Update& work) const override { return std::make_shared<Job>(work); }
  KernelPtr prepare(const MatrixProduct& work) const override { return std::make_shared<Job>(work); }
};

}  // namespace shohin::kernels::cuda
