// What `prune` and `quantize` say of the model that they took and of the one that they made.
#pragma once

#include "shohin/cli/output.h"
#include "shohin/train/model_source.h"

namespace shohin::cli {

class BeforeAndAfter {
 public:
  /// Measures both from their files, on one thread of this machine.
  BeforeAndAfter(const ModelSource& before, const std::filesystem::path& after, ImageSize, std::array<Evaluation, 2>);

  /// A header, and a row for each task and each cost.
  std::vector<std::vector<std::string>> rows() const;
  void print() const;
  /// With `model`, `split`, `before`, `after` and `costs`.
  Json json() const;

 private:
  std::filesystem::path file_;
  std::array<Evaluation, 2> scores_;
  std::array<Json, 2> costs_;
};

}  // namespace shohin::cli
