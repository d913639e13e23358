// Measures a search's models on a board, by the paper's protocol: warmed up, and latency and power in separate runs.
#pragma once

#include "shohin/nas/cells/trial.h"

namespace shohin {

/// Gives each trial that has a model in `run` its latency, memory and, where sensors are read, power. A board that is
/// known by its profile gives estimates, and no power.
void measure_models(CellResult&, const std::filesystem::path& run, const Board&, const EnergyOptions&);

/// About how long that takes for each model.
double seconds_to_measure(bool with_power);

}  // namespace shohin
