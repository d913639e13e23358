// Decodes everything in a dataset, to count its labels and to find what reading its lists alone cannot.
#pragma once

#include "shohin/datasets/dataset.h"

namespace shohin {

/// One task's labels in one split. They are of images, boxes or pixels, as the task has them.
struct LabelTally {
  std::vector<Index> classes;
  Index known = 0, unknown = 0;
  double sum = 0;
  float least = kUnknown, most = kUnknown;

  void add(float label);
  void add(const LabelTally&);
};

using Balance = std::array<LabelTally, kSplitNames.size()>;

/// Adds to the dataset's problems, and returns each task's balance.
std::vector<Balance> inspect(Dataset&, int threads);

/// A header, then a row for each class or statistic, with a column for each split.
std::vector<std::vector<std::string>> balance_rows(const Task&, const Balance&);

}  // namespace shohin
