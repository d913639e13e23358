// The options that `search cells` has beside those of `train`.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/nas/cells/search.h"

namespace shohin::cli {

class CellArguments {
 public:
  explicit CellArguments(Parser&);

  // After parsing.

  /// Turns the request into that for a middling candidate, whose recipe all then share. Throws an InputError on an
  /// option that would have no effect.
  CellOptions options(TrainRequest&) const;
  /// In the form that --config reads.
  std::string settings(const CellOptions&) const;

 private:
  const Parser& parser_;
  CellOptions options_;
  std::optional<CellOptions::Method> method_;
  std::optional<CellOptions::Space> space_;
  std::optional<std::size_t> preset_;
};

}  // namespace shohin::cli
