#include "shohin/nas/footprint.h"

namespace shohin {

Footprint::Footprint(SearchCost search, const FootprintFactors& factors) : cost(std::move(search)), factors_(factors) {
  constexpr double kJoulesInKwh = 3.6e6;
  if (cost.energy.basis == Energy::Basis::unavailable) return;
  kwh = factors.pue * cost.energy.joules / kJoulesInKwh;
  co2_kg = factors.co2_per_kwh * *kwh;
}

std::vector<std::pair<std::string, std::string>> Footprint::description() const {
  const Energy& e = cost.energy;
  return {{"search", fmt::format("{:.1f} s, measured", cost.seconds)},
          {"energy", kwh ? fmt::format("{:.3g} kJ, {} ({}); {:.3g} kWh at a PUE of {:g}", e.joules / 1e3,
                                       e.basis_name(), e.source, *kwh, factors_.pue)
                         : fmt::format("{} ({})", e.basis_name(), e.source)},
          {"CO2", co2_kg ? fmt::format("{:.3g} g, estimated at {:g} kg a kWh", 1e3 * *co2_kg, factors_.co2_per_kwh)
                         : e.basis_name()}};
}

}  // namespace shohin
