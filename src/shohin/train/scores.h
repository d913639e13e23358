// How well a model does on labelled images. Whatever has no label counts for nothing.
#pragma once

#include "shohin/datasets/image_cache.h"
#include "shohin/model/predictor.h"

namespace shohin {

struct Metric {
  std::string_view name;
  double value;
  bool is_share = true;  // Or else in the label's own unit.

  /// "83.25%" or "9.631".
  std::string to_string() const;
};

/// What became of one class's images or pixels.
struct ClassTally {
  Index labelled = 0, answered = 0, correct = 0;

  // NaN where there is nothing to divide by.
  double recall() const { return static_cast<double>(correct) / static_cast<double>(labelled); }
  double precision() const { return static_cast<double>(correct) / static_cast<double>(answered); }
  double iou() const { return static_cast<double>(correct) / static_cast<double>(labelled + answered - correct); }
};

class TaskScore {
 public:
  /// Of an image that has a label.
  struct Verdict {
    Index image;
    float error;  // The share of its classes that are wrong, or its values' mean distance from their labels.
    float label, answer, score;  // Unless the task is dense.
  };

  explicit TaskScore(Task task) : task_(std::move(task)), histograms_(task_.channels) {}

  void add(Index image, std::span<const float> labels, const Answer&);

  const Task& task() const { return task_; }
  const std::vector<Verdict>& verdicts() const { return verdicts_; }
  /// How often each pair of a label and an answer came up.
  const std::map<std::pair<Index, Index>, Index>& confusion() const { return confusion_; }
  std::vector<ClassTally> classes() const;

  // These need at least one verdict.

  /// The main one first.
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

/// Calls `take` with each image's number and its answer in each task, in order.
void predict_each(Predictor&, const ImageCache&, const std::function<void(Index, const std::vector<Answer>&)>& take);

/// The images' tasks must be the model's, with the same numbers for the classes.
Scores score(Predictor&, const ImageCache&);
Scores score(const Model&, const ImageCache&, const DevicePtr&);

}  // namespace shohin
