// The options that `search branches` has beside those of `train`.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/nas/branches/search.h"

namespace shohin::cli {

/// Declares --green and --trials.
class ExperienceArguments {
 public:
  explicit ExperienceArguments(Parser&);

  /// After parsing: the built-in ones and the user's. A file that has only the dataset `left_out` is an InputError.
  std::vector<BranchTrial> trials(const std::string& left_out = "") const;

  double green = BranchOptions().green;
  std::vector<std::string> files;  // Absolute.
};

class BranchArguments {
 public:
  explicit BranchArguments(Parser&);

  // After parsing.

  /// Fills in what the preset says of the request too. Throws an InputError on an option that would have no effect.
  /// A resumed search that has its tree needs none of the user's tables.
  BranchOptions options(TrainRequest&, bool is_decided) const;
  /// In the form that --config reads.
  std::string settings() const;

 private:
  const Parser& parser_;
  ExperienceArguments experience_;
  BranchOptions options_;
  bool trunk_first_ = false;
  std::optional<std::size_t> preset_;
};

}  // namespace shohin::cli
