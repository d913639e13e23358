#include "shohin/datasets/readers/boxes.h"

#include <algorithm>

#include "shohin/datasets/image_file.h"

namespace shohin {

void add_box(Sample& sample, Box box, const Place& place, Problems& problems) {
  constexpr float kRounding = 1e-4F;
  float overhang = 0;
  for (float* side : {&box.left, &box.top, &box.right, &box.bottom}) {
    overhang = std::max({overhang, -*side, *side - 1});
    *side = std::clamp(*side, 0.0F, 1.0F);
  }
  if (!(box.left < box.right && box.top < box.bottom))
    return problems.note(place, "dropped a box that has no area in the image");
  if (overhang > kRounding) problems.note(place, "clipped a box that reaches past the image");
  sample.boxes.push_back(box);
}

bool set_stated_size(Sample& sample, ImageSize size, Problems& problems) {
  try {
    sample.stated_size = size.width > 0 && size.height > 0 ? size : read_image(sample.file).size;
    return true;
  } catch (const InputError& error) {
    problems.caught(error);
    return false;
  }
}

void add_box_in_pixels(Sample& sample, const std::array<double, 4>& sides, Box box, const Place& place,
                       Problems& problems) {
  if (std::ranges::all_of(sides, [](double side) { return side > 0 && side < 1; }))
    return problems.error(place, "a box is in fractions; multiply them by the image's width and height");
  for (std::size_t i = 0; float* side : {&box.left, &box.top, &box.right, &box.bottom}) {
    *side = static_cast<float>(sides[i] /
                               static_cast<double>(i % 2 == 0 ? sample.stated_size.width : sample.stated_size.height));
    ++i;
  }
  add_box(sample, box, place, problems);
}

Index ClassNumbers::of(const std::string& name) {
  const auto [entry, fresh] = numbers_.try_emplace(name, std::ssize(names_));
  if (fresh) names_.push_back(name);
  return entry->second;
}

void finish_boxes(Dataset& dataset, std::vector<std::string> classes) {
  std::vector<Index> counts(classes.size());
  for (const Sample& sample : dataset.splits[kTrain]) {
    for (const Box& box : sample.boxes) ++counts[box.label];
  }
  for (Samples& samples : dataset.splits) {
    for (Sample& sample : samples) {
      const auto rarest = std::ranges::min_element(sample.boxes, {}, [&](const Box& box) { return counts[box.label]; });
      sample.stratum = sample.boxes.empty() ? std::ssize(classes) : rarest->label;
      sample.labels = {0};
    }
  }
  dataset.tasks = {{"boxes", std::move(classes), Task::Kind::detection}};
}

}  // namespace shohin
