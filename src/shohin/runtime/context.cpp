#include "shohin/model/decoding.h"
#include "shohin/model/frame_runner.h"
#include "shohin/runtime/boundary.h"
#include "shohin/runtime/model.h"

struct shohin_context : shohin::FrameRunner {  // NOLINT(readability-identifier-naming)
  using FrameRunner::FrameRunner;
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
    const std::size_t index = find_task(required(context, "context").model(), task);
    const Task& found = context->model().tasks[index];
    if (found.kind != Task::Kind::classification)
      throw ArgumentError("task '{}' is no classification; use shohin_get_tensor", found.name);
    const std::span<const float> scores = context->decoded(index);
    const auto [label, score] = classify(scores);
    required(result, "result") = {found.classes[label].c_str(), static_cast<size_t>(label), score, scores.size(),
                                  scores.data()};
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
