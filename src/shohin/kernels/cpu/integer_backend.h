// Int8 layers on the CPU. A tensor of words is tiled and staged like one of floats, with fewer channels.
#pragma once

#include "shohin/kernels/cpu/integer_calls.h"
#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

class CpuIntegerBackend final : public IntegerBackend {
 public:
  CpuIntegerBackend(const Machine& machine, const IntegerMicrokernels& integers)
      : machine_(machine), integers_(integers) {}

  Index channels_per_word() const override { return integers_.word; }
  Index packed_size(const ConvolutionGeometry&) const override;

  KernelPtr prepare(const Quantization&) const override;
  KernelPtr prepare(const IntegerPacking&) const override;
  KernelPtr prepare(const IntegerConvolution&) const override;

 private:
  Machine machine_;
  const IntegerMicrokernels& integers_;
};

}  // namespace shohin::kernels::cpu
