// The seam between ops and hardware. A back end turns each description into a kernel that its device can run.
#pragma once

#include <memory>

#include "shohin/kernels/assignment.h"
#include "shohin/kernels/axis_map.h"
#include "shohin/kernels/chain.h"
#include "shohin/kernels/convolution.h"
#include "shohin/kernels/integers.h"
#include "shohin/kernels/norm.h"
#include "shohin/kernels/random.h"
#include "shohin/kernels/update.h"
#include "shohin/kernels/warp.h"

namespace shohin::kernels {

/// Work bound to its addresses, with every decision already made.
class Kernel {
 public:
  virtual ~Kernel() = default;
};

using KernelPtr = std::shared_ptr<const Kernel>;

/// c[m, n] = a[m, k] * b[k, n], column-major, each factor optionally stored transposed.
struct MatrixProduct {
  Index m, n, k;
  bool transpose_a, transpose_b;
  const float *a, *b;
  float* c;
};

class IntegerBackend {
 public:
  virtual ~IntegerBackend() = default;

  virtual Index channels_per_word() const = 0;  // 2 or 4.
  /// The number of floats' room that an IntegerPacking fills.
  virtual Index packed_size(const ConvolutionGeometry&) const = 0;

  virtual KernelPtr prepare(const Quantization&) const = 0;
  virtual KernelPtr prepare(const IntegerPacking&) const = 0;
  virtual KernelPtr prepare(const IntegerConvolution&) const = 0;
};

/// Everything that running a trained network needs.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual KernelPtr prepare(const Map&) const = 0;
  virtual KernelPtr prepare(const AxisMap&) const = 0;
  virtual KernelPtr prepare(const Convolution&) const = 0;
  virtual KernelPtr prepare(const WeightPacking&) const = 0;
  virtual KernelPtr prepare(const NormCoefficients&) const = 0;
  virtual KernelPtr prepare(const Warp&) const = 0;

  /// The number of floats that a WeightPacking writes.
  virtual Index packed_size(const ConvolutionGeometry&) const = 0;
  /// Whether a convolution with only this many weights that are not zero should get their pattern.
  virtual bool gains_from_zeros(const ConvolutionGeometry&, Index /*nonzeros*/) const { return false; }
  /// Without one, int8 layers round their input and then run in floats. With one, a Map without work copies bits.
  virtual const IntegerBackend* integers() const { return nullptr; }
};

/// The rest. It stands apart so that a program that only predicts links none of it.
class TrainingBackend {
 public:
  virtual ~TrainingBackend() = default;

  virtual KernelPtr prepare(const ConvolutionGradient&) const = 0;
  virtual KernelPtr prepare(const MaximumGradient&) const = 0;
  virtual KernelPtr prepare(const NormGradient&) const = 0;
  virtual KernelPtr prepare(const DropMask&) const = 0;
  virtual KernelPtr prepare(const Assignment&) const = 0;
  virtual KernelPtr prepare(const Update&) const = 0;
  virtual KernelPtr prepare(const MatrixProduct&) const = 0;

  /// Whether to convolve again in the backward pass, and not keep the result until then.
  virtual bool recomputes(const ConvolutionGeometry&) const { return false; }
  /// Whether the weight gradient should have a pass of its own, with the layer's input as its source.
  virtual bool gains_from_zero_inputs(const ConvolutionGeometry&) const { return false; }
};

}  // namespace shohin::kernels
