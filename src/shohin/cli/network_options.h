// The options by which `info` and `bench` name a network, trained or not, and the size of its input.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/core/graph.h"

namespace shohin::cli {

class NetworkOptions {
 public:
  explicit NetworkOptions(Parser&);

  const std::string& name() const { return name_; }
  /// Recorded on one image of the size asked for.
  Graph open() const;

 private:
  std::string name_;
  std::optional<ImageSize> size_;
  std::optional<Index> classes_;
};

}  // namespace shohin::cli
