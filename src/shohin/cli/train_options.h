// The options of the commands that train a model or score one.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/train/session.h"

namespace shohin::cli {

/// Declares --split, which stays empty unless it is given.
void declare_split(Parser&, std::string& split);
/// Declares DATA, --tasks, --group and --val-fraction.
void declare_data_options(Parser&, std::string& data, std::string& tasks, std::optional<std::string>& group,
                          std::optional<double>& val_fraction);
/// Declares --data-memory and --cache.
void declare_cache_options(Parser&, CacheOptions&);
/// After parsing.
CacheOptions checked_cache_options(const Parser&, CacheOptions, const std::string& data);

class TrainOptions {
 public:
  enum class Network : std::uint8_t { given, searched, pruned };  // Only the first has --model, and the last no budget.

  explicit TrainOptions(Parser&, Network = Network::given);

  /// After parsing.
  TrainRequest request() const;
  /// Every choice, in the form that --config reads, from any working directory.
  std::string settings_of(const Session&) const;

 private:
  const Parser& parser_;
  Network network_;
  TrainRequest request_;
};

}  // namespace shohin::cli
