// Labelled images in splits, read from any layout that Shohin knows.
#pragma once

#include <array>

#include "shohin/core/host.h"
#include "shohin/datasets/problems.h"
#include "shohin/datasets/sample.h"
#include "shohin/model/task.h"

namespace shohin {

struct Dataset {
  std::string format;
  std::vector<Task> tasks;
  std::array<Samples, kSplitNames.size()> splits;
  Cut cut;                       // For a model to keep, so that later commands find the same splits.
  bool is_split = true;          // Whether the data came with splits.
  bool has_own_val = false;      // As opposed to one that was cut.
  bool was_cut_before = false;   // The cut that it was opened with is of this very data.
  bool may_flip = false;         // A known set, whose labels hold for mirror images.
  std::vector<Index> class_ids;  // COCO's number for each class of the detection task, or -1. Empty in other formats.
  Problems problems;
};

struct DataOptions {
  Cut cut;
  /// Which tasks, in which order: "age:regression,gender,hair=Black_Hair+Blond_Hair". If empty, all that are found.
  std::string tasks;
  int threads = available_cores();
  bool group_is_inherited = false;  // From a model, whose own data may have had other columns.
};

/// Reads a folder or file in any known layout, or a set such as "builtin:digits", and cuts the splits that it lacks.
/// Throws an InputError that lists the problems that are errors.
Dataset open_dataset(const std::string& location, const DataOptions& = DataOptions());

/// The same, but returns the errors among the problems. It throws only if there is no dataset to speak of.
Dataset read_dataset(const std::string& location, const DataOptions& = DataOptions());

/// As `open_dataset`, for a trained model: just its tasks, in its order, with its numbers for the classes, by its cut.
Dataset open_dataset(const std::string& location, const std::vector<Task>&, const Cut&, int threads);

/// Renumbers a task's labels as in `classes`, matching by name. Throws if a class with samples is not among them.
void relabel(Dataset&, std::size_t task, const std::vector<std::string>& classes);

}  // namespace shohin
