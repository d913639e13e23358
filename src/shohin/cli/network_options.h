// The options by which commands name a model, trained or not, and say what its file leaves open.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/train/model_source.h"

namespace shohin::cli {

class NetworkOptions {
 public:
  /// What the command needs, which decides the options that it gets.
  enum class Use : std::uint8_t {
    network,        // The graph alone.
    trained_model,  // With its preprocessing and its classes.
    any_model,      // The same, or a zoo network.
  };

  explicit NetworkOptions(Parser&, Use = Use::network);

  const std::string& name() const { return name_; }
  const ModelSettings& settings() const { return settings_; }
  /// Recorded on one image of the size asked for.
  Graph open() const;

 private:
  std::string name_;
  ModelSettings settings_;
};

}  // namespace shohin::cli
