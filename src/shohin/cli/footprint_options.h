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

  /// Ranks may work on all of the machine's GPUs.
  EnergyOptions energy(const Session& session) const {
    EnergyOptions options = EnergyOptions{.watts = watts_}.on(*session.device());
    if (session.ranks().size() > 1) options.gpu.clear();
    return options;
  }
  const FootprintFactors& factors() const { return factors_; }
  std::string settings() const { return parser_.settings_of({"watts", "pue", "co2"}); }

 private:
  const Parser& parser_;
  std::optional<double> watts_;
  FootprintFactors factors_;
};

Json json_of(const Footprint&);

}  // namespace shohin::cli
