// A model's scores on one split of a dataset.
#pragma once

#include "shohin/datasets/dataset.h"
#include "shohin/train/scoring.h"

namespace shohin {

struct Evaluation {
  std::string split;
  Scores scores;
};

inline constexpr std::string_view kAllSplits = "all";

/// `test`, or else `val`, or else `train`.
Split most_independent(const Dataset&);

/// Opens the data for the model's tasks. If `split` is empty and Shohin cuts the data itself, a note says how much of
/// it `evaluate` will score: new photos would otherwise seem to have been scored whole.
Dataset open_for_scoring(const Model&, const std::string& location, std::string_view split, int threads);

/// Scores a model on the split of this name, on kAllSplits or, if the name is empty, on the most independent split.
/// The dataset must have been opened for the model's tasks. If `coco_file` is given, it gets the detections.
Evaluation evaluate(const Model&, Dataset, std::string split, const DevicePtr&, const CacheOptions&,
                    const std::filesystem::path& coco_file = {});

/// One JSON object, with `split`, `images` and `metrics`. It leaves out the tasks that have no labels there.
std::string to_json(const Evaluation&);

/// For people: a header, and a row for each metric of each task.
std::vector<std::vector<std::string>> summary_rows(const Scores&);

}  // namespace shohin
