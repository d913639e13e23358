// What pruning and quantising say of the model that they took and of the one that they made.
#pragma once

#include "shohin/train/evaluation.h"
#include "shohin/train/model_costs.h"

namespace shohin {

struct BeforeAndAfter {
  std::filesystem::path file;  // Of the new model.
  std::array<Evaluation, 2> scores;
  std::array<ModelCosts, 2> costs;

  /// Measures both from their files, on one thread of this machine.
  BeforeAndAfter(const ModelSource& before, std::filesystem::path after, ImageSize, std::array<Evaluation, 2>);

  /// A header, and a row for each task and each cost.
  std::vector<std::vector<std::string>> rows() const;
};

}  // namespace shohin
