#include "shohin/model/decoding.h"
#include "shohin/model/frame_runner.h"
#include "shohin/runtime/boundary.h"
#include "shohin/runtime/model.h"

struct shohin_context : shohin::FrameRunner {  // NOLINT(readability-identifier-naming)
  shohin_context(std::shared_ptr<const shohin::DeployedModel> deployed, int threads)
      : FrameRunner(std::move(deployed), threads) {
    if (std::ranges::any_of(model().tasks, &shohin::Task::has_boxes)) given_boxes.reserve(shohin::kMostDetections);
  }

  std::vector<shohin_box> given_boxes;
};

namespace shohin::runtime {
namespace {

template <class T, std::size_t N>
T look_up(const T (&table)[N], std::int32_t number, std::string_view what) {
  if (number < 0 || number >= std::ssize(table)) throw ArgumentError("there is no {} {}", what, number);
  return table[number];
}

Frame frame_from(const shohin_frame& frame) {
  // In the order of the header's numbers.
  using enum PixelFormat;
  using enum YuvEncoding;
  return {.pixels = static_cast<const std::uint8_t*>(frame.pixels),
          .size = {frame.width, frame.height},
          .format = look_up({rgb, bgr, rgba, bgra, grey, nv12, yuyv}, frame.format, "pixel format"),
          .stride = frame.stride,
          .yuv = look_up({bt601, bt709, full_range_bt601}, frame.yuv, "YUV encoding"),
          .chroma = static_cast<const std::uint8_t*>(frame.chroma)};
}

std::size_t find_task(const Model& model, const char* name) {
  if (!name) return 0;
  const auto found = std::ranges::find_if(model.tasks, [&](const Task& task) { return task.name == name; });
  if (found != model.tasks.end()) return found - model.tasks.begin();
  std::string names;
  for (const Task& task : model.tasks) names += fmt::format(" '{}'", task.name);
  throw ArgumentError("the model has no task '{}'; it has{}", name, names);
}

struct Result {
  const Task& task;
  std::span<const float> decoded;
};

std::size_t find_task(shohin_context* context, const char* name, Task::Kind kind) {
  const std::size_t index = find_task(required(context, "context").model(), name);
  const Task& task = context->model().tasks[index];
  if (task.kind != kind) {
    throw ArgumentError("task '{}' is no {} but a {}; use shohin_get_tensor, or that kind's own function", task.name,
                        Task::kKindNames.at(static_cast<std::size_t>(kind)), task.kind_name());
  }
  return index;
}

Result result_of(shohin_context* context, const char* name, Task::Kind kind) {
  const std::size_t index = find_task(context, name, kind);
  const std::span<const float> decoded = context->decoded(index);
  require_finite(decoded);
  return {context->model().tasks[index], decoded};
}

template <class Value>
void get_dense(shohin_context* context, const char* name, Task::Kind kind, ImageSize size, Value* out, size_t count) {
  const auto [task, decoded] = result_of(context, name, kind);
  const ImageSize own = context->model().preprocessing.size;
  const std::size_t channels = decoded.size() / (own.width * own.height);
  if (size.width < 1 || size.height < 1 || count % channels != 0 ||
      count / channels != static_cast<std::size_t>(size.width * size.height)) {
    throw ArgumentError("{} channel(s) of {}x{} do not fill an array of {}", channels, size.width, size.height, count);
  }
  if (task.classes.size() > UINT16_MAX) throw ArgumentError("task '{}' has too many classes for a mask", task.name);
  stretch_map(decoded, own, size, &required(out, "the array"));
}

}  // namespace
}  // namespace shohin::runtime

using namespace shohin;
using namespace shohin::runtime;

shohin_status shohin_context_create(const shohin_model* model, const shohin_context_options* options,
                                    shohin_context** context) {
  return guarded([&] {
    required(context, "context") = nullptr;
    *context = new shohin_context(required(model, "model").deployed, settings(options).threads);
  });
}

void shohin_context_destroy(shohin_context* context) { delete context; }

shohin_status shohin_run_frame(shohin_context* context, const shohin_frame* frame) {
  return guarded([&] {
    required(context, "context").forget_results();
    context->run(frame_from(settings(&required(frame, "frame"))));
  });
}

shohin_status shohin_run_tensor(shohin_context* context, const float* values, size_t count) {
  return guarded([&] {
    required(context, "context").forget_results();
    context->run(std::span(&required(values, "values"), count));
  });
}

shohin_status shohin_get_classification(shohin_context* context, const char* task, shohin_classification* result) {
  return guarded([&] {
    const auto [found, scores] = result_of(context, task, Task::Kind::classification);
    const auto [label, score] = classify(scores);
    required(result, "result") = {found.classes[label].c_str(), static_cast<size_t>(label), score, scores.size(),
                                  scores.data()};
  });
}

shohin_status shohin_get_value(shohin_context* context, const char* task, float* value) {
  return guarded([&] { required(value, "value") = result_of(context, task, Task::Kind::regression).decoded[0]; });
}

shohin_status shohin_get_mask(shohin_context* context, const char* task, int32_t width, int32_t height,
                              uint16_t* classes, size_t count) {
  return guarded([&] { get_dense(context, task, Task::Kind::segmentation, {width, height}, classes, count); });
}

shohin_status shohin_get_maps(shohin_context* context, const char* task, int32_t width, int32_t height, float* values,
                              size_t count) {
  return guarded([&] { get_dense(context, task, Task::Kind::dense_regression, {width, height}, values, count); });
}

shohin_status shohin_get_detections(shohin_context* context, const char* task, float threshold,
                                    shohin_detections* result) {
  return guarded([&] {
    const std::size_t index = find_task(context, task, Task::Kind::detection);
    const Task& found = context->model().tasks[index];
    if (!(threshold >= 0 && threshold <= 1)) throw ArgumentError("a threshold is from 0 to 1, not {}", threshold);
    std::vector<shohin_box>& boxes = context->given_boxes;
    boxes.clear();
    for (const Detection& d : context->boxes(index, threshold > 0 ? threshold : found.suppression.threshold))
      boxes.push_back(
          {found.classes[d.label].c_str(), static_cast<size_t>(d.label), d.score, d.left, d.top, d.right, d.bottom});
    required(result, "result") = {boxes.size(), boxes.data()};
  });
}

shohin_status shohin_get_tensor(shohin_context* context, const char* task, shohin_tensor* result) {
  return guarded([&] {
    const std::size_t index = find_task(required(context, "context").model(), task);
    const std::span<const float> values = context->output(index);
    const Shape& shape = context->model().network.outputs[index].shape();
    required(result, "result") = {values.data(), values.size(), shape.size(), shape.data()};
  });
}
