// A search's energy and CO2, by the equations of Strubell, Ganesh and McCallum (2019).
#pragma once

#include "shohin/nas/workshop.h"

namespace shohin {

struct FootprintFactors {
  double pue = 1.58;           // What a data centre draws for each watt of its computers.
  double co2_per_kwh = 0.433;  // Kilograms: their 0.954 pounds, for the grid of the United States.
};

struct Footprint {
  SearchCost cost;
  std::optional<double> kwh, co2_kg;  // The first includes the data centre's share.

  Footprint(SearchCost, const FootprintFactors&);

  /// For people: the time, the energy and the CO2, each under a name and with its basis.
  std::vector<std::pair<std::string, std::string>> description() const;

 private:
  FootprintFactors factors_;
};

}  // namespace shohin
