#include "shohin/nas/cells/measurement.h"

#include <algorithm>

#include "shohin/model/model_file.h"

namespace shohin {
namespace {

constexpr int kRounds = 5;
constexpr double kRoundSeconds = 0.05;
constexpr double kPowerWindow = 0.5;

}  // namespace

double seconds_to_measure(bool with_power) {
  return 1.5 * kRounds * kRoundSeconds + (with_power ? (EnergyUse::kWindows + 3) * kPowerWindow : 0);
}

void measure_models(CellResult& result, const std::filesystem::path& run, const Board& board,
                    const EnergyOptions& energy) {
  struct Subject {
    CellTrial& trial;
    Graph network;
    std::vector<double> medians;
  };
  std::vector<Subject> subjects;
  for (CellTrial& trial : result.trials) {
    if (trial.has_model()) subjects.push_back({trial, load_model(run / trial.model_file()).on_one_image()});
  }
  result.board = board.description();
  result.basis = board.basis();
  const DevicePtr device = board.device();
  // The models take turns, so that a warm or busy spell falls on all alike.
  for (int round = 0; device && round < kRounds; ++round) {
    for (auto& [trial, network, medians] : subjects)
      medians.push_back(
          benchmark(network, device, {.input = network.inputs[0].shape(), .seconds = kRoundSeconds}).median_seconds);
  }
  for (auto& [trial, network, medians] : subjects) {
    trial.demands.bytes = Board::memory(network);
    trial.latency_deviation = device ? Reading::of(medians).deviation : 0;
    std::ranges::sort(medians);
    trial.demands.seconds = device ? medians[kRounds / 2] : board.latency(network);
    trial.watts.reset();
    if (!device) continue;
    // A wattage that was given is the same for every model, and ranks nothing.
    const EnergyRun sensors{EnergyOptions{.root = energy.root}.on(*device), kPowerWindow};
    if (EnergyMeter(sensors.meter).has_sensors())
      trial.watts = benchmark(network, device, {.input = network.inputs[0].shape(), .steps = 1, .energy = sensors})
                        .energy.value()
                        .watts;
  }
}

}  // namespace shohin
