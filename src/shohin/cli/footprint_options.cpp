#include "shohin/cli/footprint_options.h"

#include "shohin/cli/output.h"

namespace shohin::cli {

FootprintArguments::FootprintArguments(Parser& p) : parser_(p) {
  p.option("--watts", watts_, real(0.01, 1e6), "The machine's power, if it has no sensor");
  p.option("--pue", factors_.pue, real(1, 10), "What the building draws for each watt of that. Default: 1.58");
  p.option("--co2", factors_.co2_per_kwh, real(0, 10), "Kilograms for each kWh. Default: 0.433");
}

Json json_of(const Footprint& footprint) {
  const Energy& energy = footprint.cost.energy;
  return {{"seconds", footprint.cost.seconds},
          {"energy", energy.basis_name()},
          {"energy_source", energy.source},
          {"kwh", json_of(footprint.kwh)},
          {"co2_kg", json_of(footprint.co2_kg)}};
}

}  // namespace shohin::cli
