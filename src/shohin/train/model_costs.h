// What a model takes of this machine, for one image.
#pragma once

#include "shohin/model/summary.h"
#include "shohin/train/model_source.h"

namespace shohin {

struct ModelCosts {
  std::string architecture;
  Shape input;
  Cost counts;
  std::optional<std::size_t> file_bytes;  // A zoo network has no file.
  std::size_t memory_bytes;               // In the runtime.
  double seconds;
  std::optional<double> joules;  // If it was asked for, and a sensor can be read.
};

ModelCosts measure_costs(const ModelSource&, const ModelSettings&, const DevicePtr&, bool with_energy = false);

/// One JSON object.
std::string to_json(const ModelCosts&);

}  // namespace shohin
