// How well a model does on labelled images. Whatever has no label counts for nothing.
#pragma once

#include <map>

#include "shohin/model/predictor.h"
#include "shohin/train/box_score.h"

namespace shohin {

struct Metric {
  std::string_view name;
  double value;
  bool is_share = true;  // Or else in the label's own unit.

  /// "83.25%" or "9.631".
  std::string to_string() const;
};

class TaskScore {
 public:
  /// Of an image that has a label.
  struct Verdict {
    Index image;
    float error;  // The share of its classes that are wrong, or its values' mean distance from their labels.
    // In a detection, its false and missed boxes.
    float label, answer, score;  // Unless the task is dense.
  };

  explicit TaskScore(Task task)
      : task_(std::move(task)), histograms_(task_.channels), boxes_(task_.has_boxes() ? task_.classes.size() : 0) {}

  void add(Index image, std::span<const float> labels, const Answer&);
  void add(Index image, std::span<const Box>, const Answer&);

  const Task& task() const { return task_; }
  const std::vector<Verdict>& verdicts() const { return verdicts_; }
  /// How often each pair of a label and an answer came up.
  const std::map<std::pair<Index, Index>, Index>& confusion() const { return confusion_; }
  std::vector<ClassTally> classes() const;
  const BoxScore& boxes() const { return boxes_; }

  // These need at least one verdict.

  Metric main() const;
  /// That one first.
  std::vector<Metric> metrics() const;
  /// The best that one answer to everything scores: the commonest class, or each channel's median value.
  Metric baseline() const;
  /// The main metric on a scale that suits all kinds, where more is better and 1 is perfect.
  double merit() const;
  double standard_error() const;  // Of the merit.

 private:
  double mean_error() const { return total_error_ / static_cast<double>(labels_); }
  double unit_of_error() const;

  Task task_;
  std::vector<Verdict> verdicts_;
  std::map<std::pair<Index, Index>, Index> confusion_;
  std::vector<std::vector<Index>> histograms_;  // Of each channel of a dense regression's labels, which are whole.
  BoxScore boxes_;
  double total_error_ = 0;
  Index labels_ = 0;
};

/// A task's main metric.
std::string_view main_metric(const Task&);

struct Scores {
  Index images = 0;
  std::vector<TaskScore> tasks;

  // Over the tasks that have labels. NaN if none has.
  double merit() const;
  double standard_error() const;
};

}  // namespace shohin
