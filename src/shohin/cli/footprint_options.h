// The options by which a search accounts for its energy and CO2.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/model/json.h"
#include "shohin/nas/footprint.h"

namespace shohin::cli {

class FootprintArguments {
 public:
  /// Declares --watts, --pue and --co2.
  explicit FootprintArguments(Parser&);

  // After parsing.

  EnergyOptions energy(const Device& device) const { return {.watts = watts_, .gpus = !device.shares_memory()}; }
  Footprint footprint_of(const SearchCost& cost) const { return {cost, factors_}; }
  std::string settings() const { return parser_.settings_of({"watts", "pue", "co2"}); }

 private:
  const Parser& parser_;
  std::optional<double> watts_;
  FootprintFactors factors_;
};

Json json_of(const Footprint&);

}  // namespace shohin::cli
