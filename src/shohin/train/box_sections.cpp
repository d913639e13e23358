#include "shohin/train/box_sections.h"

#include <fmt/format.h>

#include "shohin/datasets/depiction.h"
#include "shohin/report/chart.h"
#include "shohin/report/numbers.h"
#include "shohin/report/page.h"

namespace shohin {

Html box_class_section(const TaskScore& score) {
  constexpr std::size_t kCurvesInAChart = 6;  // As many as there are colours.
  constexpr std::size_t kMostCharts = 8;
  const Task& task = score.task();
  const BoxScore& boxes = score.boxes();
  TableRows rows{{"class", "objects", "AP50", "recall", "precision"}};
  std::vector<Chart> charts;
  for (Index label = -1; const ClassTally& tally : score.classes()) {
    const std::vector<double> precisions = boxes.precisions(++label);
    if (precisions.empty()) continue;
    rows.push_back({task.classes[label], grouped(tally.labelled), share_bar(boxes.average_precision(label)),
                    share_bar(tally.recall()), tally.answered > 0 ? share_bar(tally.precision()) : Html()});
    if (charts.empty() || charts.back().series.size() == kCurvesInAChart) charts.push_back({"Precision", "recall"});
    Series& curve = charts.back().series.emplace_back(task.classes[label]);
    for (const double precision : precisions)
      curve.points.push_back({0.01 * static_cast<double>(curve.points.size()), precision});
  }
  charts.resize(std::min(charts.size(), kMostCharts));
  Chart& by_threshold =
      charts.emplace_back(Chart{"At each threshold", "threshold", {{"F1"}, {"precision"}, {"recall"}}});
  for (int fiftieths = 1; fiftieths < 50; ++fiftieths) {
    const auto [precision, recall, f1] = boxes.at(static_cast<float>(fiftieths) / 50);
    for (std::size_t i = 0; const double value : {f1, precision, recall})
      by_threshold.series[i++].points.push_back({fiftieths / 50.0, value});
  }
  Html parts = table(rows);
  for (const Chart& chart : charts) parts += draw(chart);
  return section(task.name + ": classes",
                 fmt::format("A match needs an IoU of 0.5. Recall and precision are at the model's threshold, {:g}.",
                             task.suppression.threshold),
                 side_by_side(parts));
}

Image with_boxes(const Image& image, std::vector<Box> boxes, const Task& task) {
  constexpr Index kLeastSide = 320;
  const Index zoom = (kLeastSide - 1) / std::max(image.size.width, image.size.height) + 1;
  const Preprocessing enlarged{{image.size.width * zoom, image.size.height * zoom}};
  Image picture{enlarged.size, 3, Bytes(enlarged.image_bytes())};
  enlarged.fit(image, picture.pixels);
  for (Box& box : boxes)
    box = moved(box, 1 / static_cast<float>(image.size.width), 1 / static_cast<float>(image.size.height));
  draw_boxes(picture, boxes, task);
  return picture;
}

Image with_boxes(const Image& image, const std::vector<Detection>& detections, const Task& task) {
  std::vector<Box> boxes;
  for (const Detection& d : detections) boxes.push_back({d.left, d.top, d.right, d.bottom, d.label});
  return with_boxes(image, boxes, task);
}

std::vector<Image> box_pictures(const Task& task, const ImageCache& images, Index image, const Answer& answer) {
  std::vector<Detection> found = answer.boxes;
  std::erase_if(found, [&](const Detection& d) { return d.score < task.suppression.threshold; });
  return {with_boxes(images.image(image), images.fitted_boxes(image), task),
          with_boxes(images.image(image), found, task)};
}

}  // namespace shohin
