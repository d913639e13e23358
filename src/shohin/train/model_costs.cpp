#include "shohin/train/model_costs.h"

#include "shohin/model/json.h"
#include "shohin/train/benchmark.h"
#include "shohin/train/latency/board.h"

namespace shohin {

ModelCosts measure_costs(const ModelSource& source, const ModelSettings& settings, const DevicePtr& device,
                         bool with_energy) {
  const Model model = source.open(settings);
  const Graph network = model.on_one_image();
  BenchmarkOptions timing{.input = network.inputs[0].shape(), .seconds = 0.3};
  if (const EnergyOptions meter = EnergyOptions().on(*device); with_energy && EnergyMeter(meter).has_sensors())
    timing.energy = {meter, 0.5};
  const BenchmarkResult run = benchmark(network, device, timing);
  ModelCosts costs{.architecture = model.architecture,
                   .input = timing.input,
                   .counts = summarise(network.outputs).total,
                   .memory_bytes = Board::memory(network),
                   .seconds = run.median_seconds};
  if (!source.zoo) costs.file_bytes = std::filesystem::file_size(source.file);
  if (run.energy && run.energy->joules_per_image) costs.joules = run.energy->joules_per_image->mean;
  return costs;
}

std::string to_json(const ModelCosts& c) {
  Json json{{"architecture", c.architecture}, {"input", c.input},
            {"params", c.counts.params},      {"nonzero_params", c.counts.nonzero_params},
            {"macs", c.counts.macs},          {"nonzero_macs", c.counts.nonzero_macs},
            {"memory_bytes", c.memory_bytes}, {"median_ms", 1e3 * c.seconds}};
  json["joules_per_image"] = c.joules ? Json(*c.joules) : Json();
  if (c.file_bytes) json["file_bytes"] = *c.file_bytes;
  return to_text(json);
}

}  // namespace shohin
