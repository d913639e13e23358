// Runs a deployed model on one frame at a time, in memory that it takes once.
#pragma once

#include "shohin/model/boxes.h"
#include "shohin/model/deployed_model.h"
#include "shohin/model/frame_fitter.h"

namespace shohin {

/// One thread at a time may use it. Runners of one model do not disturb each other.
class FrameRunner {
 public:
  static constexpr Index kWidestFrame = 32768;

  /// With 0 threads it uses every core.
  FrameRunner(std::shared_ptr<const DeployedModel>, int threads);

  const Model& model() const { return deployed_->model(); }

  void run(const Frame&);
  /// Takes the network's own input: normalised, and [channels][height][width].
  void run(std::span<const float> images);
  void forget_results() { has_results_ = false; }

  // All stay valid until the next run. They throw an InputError unless the last one succeeded.

  std::span<const float> output(std::size_t task);
  /// What `decode` makes of the output.
  std::span<const float> decoded(std::size_t task);
  /// Of a detection, in the frame's own pixels.
  std::span<const Detection> boxes(std::size_t task, float threshold);

 private:
  std::span<const float> fetch(const Tensor&, std::vector<float>& values) const;

  std::shared_ptr<const DeployedModel> deployed_;
  Plan network_;
  FrameFitter fitter_;
  std::vector<std::vector<float>> outputs_, decoded_;
  std::map<std::size_t, BoxDecoder> box_decoders_;
  ImageSize frame_size_;
  bool has_results_ = false;
};

}  // namespace shohin
