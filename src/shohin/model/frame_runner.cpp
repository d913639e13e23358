#include "shohin/model/frame_runner.h"

#include "shohin/core/error.h"

namespace shohin {
namespace {

/// Reserved, not filled: an output that nobody asks for never becomes resident.
std::vector<std::vector<float>> room_for(const Tensors& tensors) {
  std::vector<std::vector<float>> room(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) room[i].reserve(tensors[i].elements());
  return room;
}

}  // namespace

FrameRunner::FrameRunner(std::shared_ptr<const DeployedModel> deployed, int threads)
    : deployed_(std::move(deployed)),
      network_(deployed_->make_plan(threads)),
      fitter_(model().preprocessing, kWidestFrame, threads > 0 ? threads : available_cores()),
      outputs_(room_for(model().network.outputs)),
      decoded_(room_for(deployed_->decoded())) {
  for (std::size_t t = 0; t < model().tasks.size(); ++t) {
    const Task& task = model().tasks[t];
    if (task.has_boxes())
      box_decoders_.try_emplace(t, task, model().preprocessing.size, model().network.outputs[t].size(1));
  }
}

void FrameRunner::run(const Frame& frame) {
  has_results_ = false;
  run(fitter_.fit(frame));
  frame_size_ = frame.size;
}

void FrameRunner::run(std::span<const float> images) {
  has_results_ = false;
  network_.set(model().network.inputs[0], images);
  network_.run();
  frame_size_ = model().preprocessing.size;
  has_results_ = true;
}

std::span<const float> FrameRunner::output(std::size_t task) {
  return fetch(model().network.outputs[task], outputs_[task]);
}

std::span<const float> FrameRunner::decoded(std::size_t task) {
  return fetch(deployed_->decoded()[task], decoded_[task]);
}

std::span<const Detection> FrameRunner::boxes(std::size_t task, float threshold) {
  const std::span<Detection> found = box_decoders_.at(task).decode(output(task), threshold);
  for (Detection& box : found) box = in_image(box, model().preprocessing.place(frame_size_), frame_size_);
  return found;
}

std::span<const float> FrameRunner::fetch(const Tensor& tensor, std::vector<float>& values) const {
  if (!has_results_) throw InputError("there is no result: nothing has run yet, or the last run failed");
  values.resize(tensor.elements());
  network_.get(tensor, values);
  return values;
}

}  // namespace shohin
