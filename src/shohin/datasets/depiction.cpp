#include "shohin/datasets/depiction.h"

#include <fmt/core.h>

#include "shohin/report/drawing.h"

namespace shohin {

std::string label_text(const Task& task, float label) {
  if (!is_known(label)) return "";
  return task.has_classes() ? task.classes[static_cast<Index>(label)] : fmt::format("{}", label);
}

Image depict(const Task& task, const Image& image, std::span<const float> maps, std::span<const float> like) {
  if (task.has_classes()) return tinted_by_class(image, maps);
  float low = kUnknown;
  float high = kUnknown;
  for (const float value : like) low = std::fmin(low, value), high = std::fmax(high, value);
  return picture_of(maps, image.size, low, high);
}

void draw_boxes(Image& image, std::span<const Box> boxes, const Task& task) {
  const auto column = [&](float x) { return std::lround(x * static_cast<float>(image.size.width)); };
  const auto row = [&](float y) { return std::lround(y * static_cast<float>(image.size.height)); };
  for (const Box& box : boxes) {
    draw_outline(image, {column(box.left), row(box.top), column(box.right), row(box.bottom)}, class_colour(box.label),
                 task.classes[box.label]);
  }
}

}  // namespace shohin
