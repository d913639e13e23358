#include "shohin/train/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shohin/core/error.h"

namespace shohin {
namespace {

/// Of values with their counts.
double distance_from_median(std::vector<std::pair<double, Index>> values) {
  std::ranges::sort(values);
  Index count = 0;
  for (const auto& value : values) count += value.second;
  auto median = values.begin();
  for (Index below = 0; median != values.end() && 2 * (below += median->second) < count;) ++median;
  double total = 0;
  for (const auto& [value, times] : values) total += std::abs(value - median->first) * static_cast<double>(times);
  return total;
}

double mean_iou(const std::vector<ClassTally>& classes) {
  double total = 0;
  double present = 0;
  for (const ClassTally& tally : classes) {
    if (tally.labelled + tally.answered > 0) total += tally.iou(), ++present;
  }
  return total / present;
}

}  // namespace

std::string Metric::to_string() const {
  return is_share ? fmt::format("{:.2f}%", 100 * value) : fmt::format("{:.4g}", value);
}

std::string_view main_metric(const Task& task) {
  return task.has_boxes() ? "map50" : !task.has_classes() ? "mae" : task.is_dense() ? "miou" : "accuracy";
}

void TaskScore::add(Index image, std::span<const float> labels, const Answer& answer) {
  double error = 0;
  Index known = 0;
  auto cell = confusion_.end();  // Neighbouring pixels mostly share one.
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!is_known(labels[i])) continue;
    ++known;
    if (task_.has_classes()) {
      const std::pair pair(static_cast<Index>(labels[i]), static_cast<Index>(answer.values[i]));
      if (cell == confusion_.end() || cell->first != pair) cell = confusion_.try_emplace(pair).first;
      ++cell->second;
      error += pair.first == pair.second ? 0 : 1;
    } else {
      error += std::abs(labels[i] - answer.values[i]);
      if (!task_.is_dense()) continue;
      const auto bin = static_cast<std::size_t>(labels[i]);
      std::vector<Index>& histogram = histograms_[i * histograms_.size() / labels.size()];
      if (bin >= histogram.size()) histogram.resize(bin + 1);
      ++histogram[bin];
    }
  }
  if (known == 0) return;
  total_error_ += error;
  labels_ += known;
  verdicts_.push_back(
      {image, static_cast<float>(error / static_cast<double>(known)), labels[0], answer.values[0], answer.score});
}

void TaskScore::add(Index image, std::span<const Box> truths, const Answer& answer) {
  verdicts_.push_back({image, static_cast<float>(boxes_.add(truths, answer.boxes, task_.suppression.threshold))});
}

std::vector<ClassTally> TaskScore::classes() const {
  if (task_.has_boxes()) return boxes_.tallies(task_.suppression.threshold);
  std::vector<ClassTally> tallies(task_.classes.size());
  for (const auto& [pair, count] : confusion_) {
    tallies[pair.first].labelled += count;
    tallies[pair.second].answered += count;
    if (pair.first == pair.second) tallies[pair.first].correct += count;
  }
  return tallies;
}

Metric TaskScore::main() const {
  return task_.has_boxes() ? Metric{main_metric(task_), boxes_.mean_average_precision(1)} : metrics()[0];
}

std::vector<Metric> TaskScore::metrics() const {
  if (task_.has_boxes()) {
    const float threshold = task_.suppression.threshold;
    const auto [precision, recall, f1] = boxes_.at(threshold);
    return {main(),
            {"map", boxes_.mean_average_precision(BoxScore::kOverlaps)},
            {"precision", precision},
            {"recall", recall},
            {"f1", f1},
            {"best_threshold", std::round(1e6 * threshold) / 1e6, false}};
  }
  if (!task_.has_classes()) return {{main_metric(task_), mean_error(), false}};
  const Metric accuracy{"accuracy", (static_cast<double>(labels_) - total_error_) / static_cast<double>(labels_)};
  if (!task_.is_dense()) return {accuracy};
  return {{main_metric(task_), mean_iou(classes())}, accuracy};
}

Metric TaskScore::baseline() const {
  if (task_.has_boxes()) return {main_metric(task_), 0};
  if (task_.has_classes()) {
    const Index commonest = std::ranges::max(classes(), {}, &ClassTally::labelled).labelled;
    return {"accuracy", static_cast<double>(commonest) / static_cast<double>(labels_)};
  }
  double total = 0;
  for (const std::vector<Index>& histogram : histograms_) {
    std::vector<std::pair<double, Index>> values;
    for (const Index count : histogram) values.emplace_back(values.size(), count);
    if (!task_.is_dense()) {
      for (const Verdict& verdict : verdicts_) values.emplace_back(verdict.label, 1);
    }
    total += distance_from_median(std::move(values));
  }
  return {main_metric(task_), total / static_cast<double>(labels_), false};
}

double TaskScore::unit_of_error() const {
  const double guess = task_.has_classes() ? 1 : baseline().value;
  return guess > 0 ? guess : 1;
}

double TaskScore::merit() const { return task_.has_classes() ? main().value : 1 - mean_error() / unit_of_error(); }

double TaskScore::standard_error() const {
  const auto images = static_cast<double>(verdicts_.size());
  if (task_.kind == Task::Kind::classification || task_.has_boxes()) {
    // One more right and one more wrong answer keep the error of a perfect score above zero.
    const double wrong = ((1 - merit()) * images + 1) / (images + 2);
    return std::sqrt(wrong * (1 - wrong) / images);
  }
  double squares = 0;
  for (const Verdict& verdict : verdicts_) squares += std::pow(verdict.error - mean_error(), 2);
  return std::sqrt(squares) / images / unit_of_error();
}

double Scores::merit() const {
  double total = 0;
  double scored = 0;
  for (const TaskScore& task : tasks) {
    if (!task.verdicts().empty()) total += task.merit(), ++scored;
  }
  return total / scored;
}

double Scores::standard_error() const {
  double squares = 0;
  double scored = 0;
  for (const TaskScore& task : tasks) {
    if (!task.verdicts().empty()) squares += std::pow(task.standard_error(), 2), ++scored;
  }
  return std::sqrt(squares) / scored;
}

}  // namespace shohin
