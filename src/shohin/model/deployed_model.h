// A model that is ready to run, and that any number of threads share: its weights are packed, and final.
#pragma once

#include "shohin/core/blueprint.h"
#include "shohin/devices/cuda.h"
#include "shohin/model/model.h"

namespace shohin {

struct DeployOptions {
  std::string isa;  // Empty: the best that the processor runs.
  /// A file is untrusted input, and a few bytes of it can ask for any amount. This covers the packed weights and one
  /// runner.
  std::size_t memory_limit = std::size_t{512} << 20;
  std::optional<CudaOptions> cuda;  // Runs the network on a GPU. Frames are still prepared on the CPU.

  /// With 0 threads it uses every core.
  DevicePtr open_cpu(int threads) const;
  /// The network's.
  DevicePtr open_device(int threads) const { return cuda ? open_cuda(*cuda) : open_cpu(threads); }
};

class DeployedModel {
 public:
  /// `file` holds a model file, and is not needed afterwards. Throws a VersionError, a MemoryError or an InputError.
  /// `after_reading` is Blueprint's.
  DeployedModel(std::span<const std::uint8_t> file, const DeployOptions&,
                const std::function<void()>& after_reading = {});

  /// Its parameters have no values.
  const Model& model() const { return model_; }
  /// With the instruction set filled in.
  const DeployOptions& options() const { return options_; }
  std::size_t weight_bytes() const { return blueprint_.shared_bytes(); }

  /// A plan from the network's input to its outputs, and to `decoded()`.
  Plan make_plan(int threads) const;
  /// What `decode` makes of each output.
  const Tensors& decoded() const { return decoded_; }

 private:
  Blueprint bake(const std::function<void()>& after_reading) const;

  DeployOptions options_;
  Model model_;
  Tensors decoded_;
  Blueprint blueprint_;
};

}  // namespace shohin
